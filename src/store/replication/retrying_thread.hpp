#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "sluice/core/time.hpp"

namespace sluice::store {

// A thread that runs a job which needs PostgreSQL, and restarts it after a pause whenever it throws. It logs
// one line when the failures begin, and one when they end.
class RetryingThread {
 public:
  static constexpr Duration pause = 500ms;

  struct Options {
    std::string failure_message;
    std::string recovery_message;
    // Runs until it is stopped, and calls record_success() as it goes.
    std::function<void(const std::stop_token&)> job;
    std::function<void()> after_failure;
  };

  // Separate from the constructor, so that the job may use all members of the thread's owner.
  void start(Options options);

  void record_success();
  std::optional<std::string> error() const;
  // Waits until the job has first succeeded or failed. A timeout is recorded as a failure.
  void wait_for_first_result(Duration longest);

 private:
  void run(const std::stop_token& stop);
  void record_result(std::optional<std::string> error);

  Options options_;
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<std::string> error_;
  bool has_result_ = false;
  std::jthread thread_;  // last, so that it stops before the other members are destroyed
};

}  // namespace sluice::store
