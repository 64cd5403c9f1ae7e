#pragma once

#include <mutex>
#include <utility>

#include "sluice/cluster/member.hpp"

namespace sluice::cluster {

// What passes between the node's threads and the member's.
class Outbox {
 public:
  static constexpr std::size_t most_notes = 10'000;
  static constexpr std::size_t most_catch_ups = 1024;

  struct Mail {
    std::vector<PeerMessage> notes;
    std::vector<std::function<void()>> catch_ups;
  };

  explicit Outbox(std::function<void()> wake) : wake_(std::move(wake)) {}

  // Wakes the member, unless it is yet to act on an earlier ring.
  void ring() {
    std::unique_lock lock(mutex_);
    if (std::exchange(has_rung_, true)) return;
    lock.unlock();
    wake_();
  }

  // Each is false if there is no room, or no Redis to send it to.
  bool put(PeerMessage note) { return add(mail_.notes, std::move(note), most_notes); }
  bool put(std::function<void()> done) { return add(mail_.catch_ups, std::move(done), most_catch_ups); }

  Mail take() {
    const std::scoped_lock lock(mutex_);
    has_rung_ = false;
    return std::exchange(mail_, {});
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
    ring();
    return true;
  }

  std::function<void()> wake_;
  mutable std::mutex mutex_;
  bool has_rung_ = false;
  bool is_open_ = true;
  Mail mail_;
  Status status_;
};

}  // namespace sluice::cluster
