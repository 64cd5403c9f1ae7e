#pragma once

#include <array>
#include <condition_variable>
#include <functional>
#include <future>
#include <mutex>
#include <vector>

#include "sluice/core/record.hpp"

namespace sluice::replay {

// Hands rows, in order, to work on another thread, so that reading and simulating take a core each.
// It holds a ring of batches, so that neither waits when the other is slow for a moment.
class BatchQueue {
 public:
  explicit BatchQueue(std::function<void(const RequestRecord&)> work);
  BatchQueue(const BatchQueue&) = delete;
  BatchQueue& operator=(const BatchQueue&) = delete;
  ~BatchQueue() { close(); }

  void put(const RequestRecord& request);
  // Waits until every row has been worked on. Like put(), it throws what the work threw.
  void finish();

 private:
  static constexpr std::size_t batch_size = 512;
  static constexpr std::size_t batches = 16;

  struct Batch {
    std::vector<RequestRecord> rows = std::vector<RequestRecord>(batch_size);
    std::size_t size = 0;
  };

  void send();
  void close();
  void work_until_closed();

  std::function<void(const RequestRecord&)> work_;
  std::array<Batch, batches> ring_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t sent_ = 0;  // in batches, as is `done_`
  std::size_t done_ = 0;
  bool is_closed_ = false;     // by the reader at its end, or by work that threw
  std::future<void> working_;  // last, so that its destructor waits while the rest is alive
};

}  // namespace sluice::replay
