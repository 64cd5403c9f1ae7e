#include "stderr_sink.hpp"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <condition_variable>
#include <utility>

#include "sluice/core/time.hpp"

namespace sluice::telemetry {
namespace {

constexpr std::size_t most_waiting_bytes = std::size_t{4} << 20;
constexpr Duration batch_interval = 10ms;
constexpr Duration last_write_timeout = 1s;

void write_all(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(STDERR_FILENO, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {
      pollfd writable{.fd = STDERR_FILENO, .events = POLLOUT};
      ::poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return;
    }
  }
}

}  // namespace

struct StderrSink::Queue {
  std::mutex mutex;
  std::condition_variable changed;
  std::string lines;
  std::size_t dropped = 0;
  bool writer_idle = false;
  bool stopping = false;
  bool stopped = false;

  std::mutex report_mutex;
  std::function<void(std::size_t)> report_dropped;

  void write_until_stopped() {
    std::string batch;
    std::unique_lock lock(mutex);
    while (!stopping || !lines.empty()) {
      writer_idle = true;
      changed.wait(lock, [&] { return stopping || !lines.empty(); });
      writer_idle = false;
      batch.swap(lines);
      const std::size_t lost = std::exchange(dropped, 0);
      lock.unlock();
      write_all(batch);
      batch.clear();
      if (lost > 0) report(lost);
      lock.lock();
      changed.wait_for(lock, batch_interval, [&] { return stopping; });
    }
    stopped = true;
    changed.notify_all();
  }

  void report(std::size_t lost) {
    const std::scoped_lock lock(report_mutex);
    try {
      if (report_dropped) report_dropped(lost);
    } catch (const std::bad_alloc&) {
      const std::scoped_lock count_lock(mutex);
      dropped += lost;  // for the next report
    }
  }
};

StderrSink::StderrSink(std::function<void(std::size_t)> report_dropped) : queue_(std::make_shared<Queue>()) {
  queue_->report_dropped = std::move(report_dropped);
  writer_ = std::thread([queue = queue_] { queue->write_until_stopped(); });
}

StderrSink::~StderrSink() {
  std::unique_lock lock(queue_->mutex);
  queue_->stopping = true;
  queue_->changed.notify_all();
  const bool stopped = queue_->changed.wait_for(lock, last_write_timeout, [&] { return queue_->stopped; });
  lock.unlock();
  if (stopped) {
    writer_.join();
  } else {
    writer_.detach();
  }
}

void StderrSink::stop_reporting() {
  const std::scoped_lock lock(queue_->report_mutex);
  queue_->report_dropped = nullptr;
}

void StderrSink::sink_it_(const spdlog::details::log_msg& message) {
  line_.clear();
  formatter_->format(message, line_);
  const std::scoped_lock lock(queue_->mutex);
  if (queue_->lines.size() + line_.size() > most_waiting_bytes) {
    ++queue_->dropped;
    return;
  }
  queue_->lines.append(line_.data(), line_.size());
  if (std::exchange(queue_->writer_idle, false)) queue_->changed.notify_all();
}

}  // namespace sluice::telemetry
