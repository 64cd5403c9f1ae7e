#pragma once

#include <memory>
#include <mutex>

#include "gateway/snapshot.hpp"

namespace sluice::gateway {

// The snapshot that new requests get. Any thread may use it.
class SnapshotStore {
 public:
  explicit SnapshotStore(Snapshot first) : current_(std::make_shared<const Snapshot>(std::move(first))) {}

  std::shared_ptr<const Snapshot> current() const {
    const std::scoped_lock lock(pointer_mutex_);
    return current_;
  }

  // Replaces it by `derive(current)`. Updates run one at a time, since a reload and new keys may come at
  // once.
  void update(const auto& derive) {
    const std::scoped_lock one_at_a_time(update_mutex_);
    auto next = std::make_shared<const Snapshot>(derive(*current()));
    const std::scoped_lock lock(pointer_mutex_);
    current_.swap(next);
  }

 private:
  std::mutex update_mutex_;
  mutable std::mutex pointer_mutex_;
  std::shared_ptr<const Snapshot> current_;
};

}  // namespace sluice::gateway
