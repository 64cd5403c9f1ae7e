#pragma once

#include <spdlog/sinks/base_sink.h>

#include <functional>
#include <memory>
#include <mutex>
#include <thread>

namespace sluice::telemetry {

// Collects lines and writes them in batches from its own thread. spdlog's asynchronous logger wakes
// its thread and makes a system call for every line, which costs as much as the request it describes.
class StderrSink final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  explicit StderrSink(std::function<void(std::size_t)> report_dropped);
  StderrSink(const StderrSink&) = delete;
  StderrSink& operator=(const StderrSink&) = delete;
  ~StderrSink() override;

  // Dropped lines are reported through the logger, so call this before destroying the logger.
  void stop_reporting();

 private:
  struct Queue;

  void sink_it_(const spdlog::details::log_msg& message) override;
  void flush_() override {}

  std::shared_ptr<Queue> queue_;  // shared, since a writer blocked on a full pipe is detached
  spdlog::memory_buf_t line_;
  std::thread writer_;
};

}  // namespace sluice::telemetry
