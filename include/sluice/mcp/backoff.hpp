#pragma once

#include <algorithm>

#include "sluice/core/time.hpp"

namespace sluice::mcp {

// When a server may next be started. The first failure causes no delay; each later one doubles the delay.
class Backoff {
 public:
  static constexpr Duration shortest = 250ms;
  static constexpr Duration longest = 30s;

  void failed(TimePoint now) {
    due_ = now + next_;
    next_ = std::clamp(next_ * 2, shortest, longest);
  }
  void reset() { next_ = {}; }
  TimePoint due() const { return due_; }

 private:
  TimePoint due_;
  Duration next_{};
};

}  // namespace sluice::mcp
