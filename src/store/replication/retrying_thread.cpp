#include "retrying_thread.hpp"

#include "sluice/telemetry/log.hpp"

namespace sluice::store {

using telemetry::Level;
using telemetry::Line;

void RetryingThread::start(Terms terms) {
  terms_ = std::move(terms);
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

void RetryingThread::note_success() {
  note(std::nullopt);
}

std::optional<std::string> RetryingThread::error() const {
  const std::scoped_lock lock(mutex_);
  return error_;
}

void RetryingThread::wait_for_news(Duration longest) {
  std::unique_lock lock(mutex_);
  if (changed_.wait_for(lock, longest, [&] { return has_news_; })) return;
  lock.unlock();
  note("PostgreSQL is away: it has not answered yet. Check the server, and cluster.postgres.");
}

void RetryingThread::run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    try {
      terms_.job(stop);
    } catch (const std::exception& error) {
      if (stop.stop_requested()) return;
      note(error.what());
      terms_.after_failure();
    }
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, stop, pause, [] { return false; });
  }
}

void RetryingThread::note(std::optional<std::string> error) {
  const std::scoped_lock lock(mutex_);
  if (error && !error_) Line(Level::warn, terms_.when_failing).add("cause", *error);
  if (!error && error_) Line(Level::info, terms_.when_mended);
  error_ = std::move(error);
  has_news_ = true;
  changed_.notify_all();
}

}  // namespace sluice::store
