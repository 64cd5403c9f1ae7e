#pragma once

#include <functional>
#include <memory>

#include "sluice/core/time.hpp"
#include "sluice/net/loop.hpp"

namespace sluice::net {

// Calls back at a time. Moving that time later costs nothing, so it may be set for every event.
class Timer {
 public:
  Timer(Loop& loop, std::function<void()> on_due);
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer();

  void set(TimePoint due);
  bool is_set() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace sluice::net
