#pragma once

#include <atomic>
#include <mutex>

#include "admitter.hpp"
#include "cluster_link.hpp"
#include "handover.hpp"
#include "health_board.hpp"
#include "reporters.hpp"
#include "sluice/core/recent_map.hpp"
#include "sluice/dialect/reasoning_memory.hpp"
#include "sluice/limits/hedge_allowance.hpp"
#include "sluice/routing/turn.hpp"
#include "sluice/store/ledger.hpp"
#include "sluice/store/reasoning_log.hpp"
#include "snapshot.hpp"
#include "traffic.hpp"

namespace sluice::gateway {

// Small things remembered between requests, which may be forgotten at any time.
template <class Value>
class Memo {
 public:
  static constexpr std::size_t capacity = 10'000;

  void put(std::uint64_t key, Value value) {
    const std::scoped_lock lock(mutex_);
    values_.put(key, std::move(value));
  }
  std::optional<Value> get(std::uint64_t key) const {
    const std::scoped_lock lock(mutex_);
    return values_.get(key);
  }
  // Calls `change` with the value, a new one if there is none, under the lock.
  void update(std::uint64_t key, const auto& change) {
    const std::scoped_lock lock(mutex_);
    Value value = values_.get(key).value_or(Value{});
    change(value);
    values_.put(key, std::move(value));
  }

 private:
  mutable std::mutex mutex_;
  RecentMap<std::uint64_t, Value> values_{capacity};
};

// What all requests share, on every loop.
struct Services {
  // An overflow that came too late for a real 400, kept for the client's retry.
  struct LateOverflow {
    static constexpr Duration lifetime = 2min;

    std::uint64_t content_hash = 0;
    TimePoint expires;
    Failure failure;
  };

  Services(const std::shared_ptr<const config::Config>& config, net::LoopGroup& loops,
           store::Ledger& own_ledger)
      : ledger(own_ledger),
        client(loops),
        admitter(loops[0], *config),
        handover(config, admitter, ledger),
        reasoning_log(config->data_dir) {
    const WallTime now = WallClock::now();
    reasoning_log.replay(now, [&](ReasoningRecord record) { reasoning.restore(std::move(record), now); });
  }

  Services(const Services&) = delete;
  Services& operator=(const Services&) = delete;
  // The cluster's thread uses the rest.
  ~Services() { cluster.reset(); }

  std::shared_ptr<const Snapshot> snapshot() const {
    const std::scoped_lock lock(snapshot_mutex_);
    return snapshot_;
  }
  void set_snapshot(Snapshot next) {
    auto shared = std::make_shared<const Snapshot>(std::move(next));
    const std::scoped_lock lock(snapshot_mutex_);
    snapshot_.swap(shared);
  }

  store::Ledger& ledger;
  net::Client client;
  Admitter admitter;
  Handover handover;
  HealthBoard health;
  store::ReasoningLog reasoning_log;
  dialect::ReasoningMemory reasoning{
      [this](const ReasoningRecord& record) { reasoning_log.append(record, WallClock::now()); }};
  Reporters reporters;
  Traffic traffic;
  Memo<std::string> workspace_of_conversation;
  Memo<LateOverflow> late_overflows;
  Memo<routing::ConversationState> trails;
  Memo<limits::HedgeAllowance> hedges_of_route;
  std::unique_ptr<ClusterLink> cluster;  // null without cluster.redis
  std::atomic<bool> draining = false;
  // Held while a snapshot is made from the one before, since a reload and new keys may come at once.
  std::mutex succession;

 private:
  mutable std::mutex snapshot_mutex_;
  std::shared_ptr<const Snapshot> snapshot_;
};

}  // namespace sluice::gateway
