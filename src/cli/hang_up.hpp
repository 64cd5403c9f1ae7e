#pragma once

#include <atomic>
#include <functional>
#include <thread>

namespace sluice::cli {

// Keeps SIGHUP from ending the process, and holds one for a HangUpWatch. Call it before any thread starts.
void hold_hang_ups();

// Calls back for SIGHUP on a thread of its own. Signals that come meanwhile make one further call.
class HangUpWatch {
 public:
  explicit HangUpWatch(std::function<void()> on_hang_up);
  HangUpWatch(const HangUpWatch&) = delete;
  HangUpWatch& operator=(const HangUpWatch&) = delete;
  ~HangUpWatch();

 private:
  std::atomic<bool> stopping_ = false;
  std::jthread thread_;
};

}  // namespace sluice::cli
