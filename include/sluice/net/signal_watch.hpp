#pragma once

#include <functional>
#include <initializer_list>
#include <memory>

#include "sluice/net/loop.hpp"

namespace sluice::net {

// Calls back on a loop for each of these signals.
class SignalWatch {
 public:
  SignalWatch(Loop& loop, std::initializer_list<int> signals, std::function<void(int)> on_signal);
  SignalWatch(const SignalWatch&) = delete;
  SignalWatch& operator=(const SignalWatch&) = delete;
  ~SignalWatch();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sluice::net
