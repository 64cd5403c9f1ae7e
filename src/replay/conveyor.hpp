#pragma once

#include <functional>
#include <future>
#include <span>
#include <vector>

#include "sluice/core/record.hpp"

namespace sluice::replay {

// Hands rows, in order, to work on another thread, so that reading and simulating take a core each.
// It holds two batches: one being filled and one being worked on.
class Conveyor {
 public:
  static constexpr std::size_t batch_size = 2048;

  explicit Conveyor(std::function<void(const RequestRecord&)> work) : work_(std::move(work)) {}

  void put(const RequestRecord& request) {
    filling_[filled_++] = request;
    if (filled_ == batch_size) send();
  }

  // Waits until every row has been worked on. Like put(), it throws what the work threw.
  void finish() {
    send();
    working_.get();
  }

 private:
  void send() {
    if (working_.valid()) working_.get();
    sent_.swap(filling_);
    working_ = std::async(std::launch::async, [this, count = filled_] {
      for (const RequestRecord& request : std::span(sent_).first(count)) work_(request);
    });
    filled_ = 0;
  }

  std::function<void(const RequestRecord&)> work_;
  std::vector<RequestRecord> filling_ = std::vector<RequestRecord>(batch_size);
  std::vector<RequestRecord> sent_ = std::vector<RequestRecord>(batch_size);
  std::size_t filled_ = 0;
  std::future<void> working_;  // last, so that its destructor waits while the rest is alive
};

}  // namespace sluice::replay
