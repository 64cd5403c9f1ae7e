#include "retrying_thread.hpp"

#include "sluice/telemetry/log.hpp"

namespace sluice::store {

using telemetry::Level;
using telemetry::Line;

void RetryingThread::start(Options options) {
  options_ = std::move(options);
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

void RetryingThread::record_success() {
  record_result(std::nullopt);
}

std::optional<std::string> RetryingThread::error() const {
  const std::scoped_lock lock(mutex_);
  return error_;
}

void RetryingThread::wait_for_first_result(Duration longest) {
  std::unique_lock lock(mutex_);
  if (changed_.wait_for(lock, longest, [&] { return has_result_; })) return;
  lock.unlock();
  record_result("PostgreSQL is away: it has not answered yet. Check the server, and cluster.postgres.");
}

void RetryingThread::run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    try {
      options_.job(stop);
    } catch (const std::exception& error) {
      if (stop.stop_requested()) return;
      record_result(error.what());
      options_.after_failure();
    }
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, stop, pause, [] { return false; });
  }
}

void RetryingThread::record_result(std::optional<std::string> error) {
  const std::scoped_lock lock(mutex_);
  if (error && !error_) Line(Level::warn, options_.failure_message).add("cause", *error);
  if (!error && error_) Line(Level::info, options_.recovery_message);
  error_ = std::move(error);
  has_result_ = true;
  changed_.notify_all();
}

}  // namespace sluice::store
