#include "batch_queue.hpp"

#include <span>

namespace sluice::replay {

BatchQueue::BatchQueue(std::function<void(const RequestRecord&)> work)
    : work_(std::move(work)), working_(std::async(std::launch::async, [this] {
        try {
          work_until_closed();
        } catch (...) {
          close();
          throw;
        }
      })) {}

void BatchQueue::put(const RequestRecord& request) {
  Batch& batch = ring_[sent_ % batches];
  batch.rows[batch.size++] = request;
  if (batch.size == batch_size) send();
}

void BatchQueue::finish() {
  send();
  close();
  working_.get();
}

void BatchQueue::send() {
  std::unique_lock lock(mutex_);
  ++sent_;
  changed_.notify_one();
  changed_.wait(lock, [this] { return sent_ - done_ < batches || is_closed_; });
  if (!is_closed_) return;
  lock.unlock();
  working_.get();
}

void BatchQueue::close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  changed_.notify_one();
}

void BatchQueue::work_until_closed() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return done_ < sent_ || is_closed_; });
    if (done_ == sent_) return;
    lock.unlock();
    Batch& batch = ring_[done_ % batches];
    for (const RequestRecord& request : std::span(batch.rows).first(batch.size)) work_(request);
    batch.size = 0;
    lock.lock();
    ++done_;
    changed_.notify_one();
  }
}

}  // namespace sluice::replay
