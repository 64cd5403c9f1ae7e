#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "sluice/core/time.hpp"

namespace sluice::store {

// A thread that keeps at a job which needs PostgreSQL: whenever the job throws, it is started again after a
// pause. The log gets one line when the trouble begins, and one when it ends.
class RetryingThread {
 public:
  static constexpr Duration pause = 500ms;

  struct Terms {
    std::string when_failing;
    std::string when_mended;
    // Runs until it is stopped, and calls note_success() as it goes.
    std::function<void(const std::stop_token&)> job;
    std::function<void()> after_failure;
  };

  // Apart from construction, so that the job may use all that its owner has.
  void start(Terms terms);

  void note_success();
  std::optional<std::string> error() const;
  // Until the job has first succeeded or failed. To take longer is trouble.
  void wait_for_news(Duration longest);

 private:
  void run(const std::stop_token& stop);
  void note(std::optional<std::string> error);

  Terms terms_;
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<std::string> error_;
  bool has_news_ = false;
  std::jthread thread_;  // last, so that it ends first
};

}  // namespace sluice::store
