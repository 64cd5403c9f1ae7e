#pragma once

#include <atomic>
#include <functional>
#include <thread>

namespace sluice::cli {

// Keeps SIGHUP from ending the process, and leaves it pending for a SighupWatcher. Call it before any
// thread starts.
void block_sighup();

// Calls back for SIGHUP on a thread of its own. Signals that arrive during a call cause one more call.
class SighupWatcher {
 public:
  explicit SighupWatcher(std::function<void()> on_sighup);
  SighupWatcher(const SighupWatcher&) = delete;
  SighupWatcher& operator=(const SighupWatcher&) = delete;
  ~SighupWatcher();

 private:
  std::atomic<bool> stopping_ = false;
  std::jthread thread_;
};

}  // namespace sluice::cli
