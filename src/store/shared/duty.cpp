#include "duty.hpp"

#include "sluice/telemetry/log.hpp"

namespace sluice::store {

using telemetry::Level;
using telemetry::Line;

void Duty::start(Terms terms) {
  terms_ = std::move(terms);
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

void Duty::note_success() {
  note(std::nullopt);
}

std::optional<std::string> Duty::trouble() const {
  const std::scoped_lock lock(mutex_);
  return trouble_;
}

void Duty::wait_for_news(Duration longest) {
  std::unique_lock lock(mutex_);
  if (changed_.wait_for(lock, longest, [&] { return has_news_; })) return;
  lock.unlock();
  note("PostgreSQL is away: it has not answered yet. Check the server, and cluster.postgres.");
}

void Duty::run(const std::stop_token& stop) {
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

void Duty::note(std::optional<std::string> trouble) {
  const std::scoped_lock lock(mutex_);
  if (trouble && !trouble_) Line(Level::warn, terms_.when_failing).add("cause", *trouble);
  if (!trouble && trouble_) Line(Level::info, terms_.when_mended);
  trouble_ = std::move(trouble);
  has_news_ = true;
  changed_.notify_all();
}

}  // namespace sluice::store
