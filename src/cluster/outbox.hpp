#pragma once

#include <mutex>
#include <utility>

#include "sluice/cluster/member.hpp"

namespace sluice::cluster {

// Passes work from the node's threads to the Member's thread, and the status back.
class Outbox {
 public:
  static constexpr std::size_t most_messages = 10'000;
  static constexpr std::size_t most_catch_ups = 1024;

  struct Batch {
    std::vector<PeerMessage> messages;
    std::vector<std::function<void()>> catch_ups;
  };

  explicit Outbox(std::function<void()> wake) : wake_(std::move(wake)) {}

  // Wakes the Member's thread, unless an earlier wake-up is still pending.
  void wake() {
    std::unique_lock lock(mutex_);
    if (std::exchange(is_wake_pending_, true)) return;
    lock.unlock();
    wake_();
  }

  // Each returns false if the queue is full or Redis is unreachable.
  bool put(PeerMessage message) { return add(batch_.messages, std::move(message), most_messages); }
  bool put(std::function<void()> done) { return add(batch_.catch_ups, std::move(done), most_catch_ups); }

  Batch take() {
    const std::scoped_lock lock(mutex_);
    is_wake_pending_ = false;
    return std::exchange(batch_, {});
  }
  void set_open(bool is_open) {
    const std::scoped_lock lock(mutex_);
    is_open_ = is_open;
  }

  Status status() const {
    const std::scoped_lock lock(mutex_);
    return status_;
  }
  void update_status(const auto& change) {
    const std::scoped_lock lock(mutex_);
    change(status_);
  }

 private:
  template <class Item>
  bool add(std::vector<Item>& items, Item item, std::size_t most) {
    {
      const std::scoped_lock lock(mutex_);
      if (!is_open_ || items.size() >= most) return false;
      items.push_back(std::move(item));
    }
    wake();
    return true;
  }

  std::function<void()> wake_;
  mutable std::mutex mutex_;
  bool is_wake_pending_ = false;
  bool is_open_ = true;
  Batch batch_;
  Status status_;
};

}  // namespace sluice::cluster
