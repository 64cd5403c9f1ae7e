#pragma once

#include "codec.hpp"
#include "outbox.hpp"

namespace sluice::cluster {

// Tracks the cluster's other nodes, and decides when this node may rely on Redis again. It reports changes in
// the log and the status.
class PeerTracker {
 public:
  // How long a reconnected node waits for its former peers to return. Until they do, Redis may not know the
  // slots that they hold.
  static constexpr Duration longest_wait_for_peers = 2s;

  PeerTracker(const config::RedisSettings& settings, Outbox& outbox) : settings_(settings), outbox_(outbox) {}

  // Returns the number of nodes to divide the limits by.
  std::int64_t on_redis_lost(const std::string& error, TimePoint now);
  // Call it after each heartbeat that finds this node and Redis in sync. Returns false while the node should
  // stay standalone.
  bool on_heartbeat(const std::vector<Peer>& peers, TimePoint now);

 private:
  const config::RedisSettings& settings_;
  Outbox& outbox_;
  std::optional<std::vector<limits::NodeId>> known_;  // sorted
  std::optional<TimePoint> standalone_since_;
  std::optional<TimePoint> back_since_;
  std::string logged_error_;
};

}  // namespace sluice::cluster
