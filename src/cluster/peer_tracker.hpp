#pragma once

#include "codec.hpp"
#include "outbox.hpp"

namespace sluice::cluster {

// Who else is in the cluster, and whether this node can rely on it. It says so in the log and the status.
class PeerTracker {
 public:
  // How long a node that is back waits for those it knew, whose slots Redis may not know of yet.
  static constexpr Duration longest_regrouping = 2s;

  PeerTracker(const config::RedisSettings& settings, Outbox& outbox) : settings_(settings), outbox_(outbox) {}

  // Returns the number of nodes to divide the limits by.
  std::int64_t lose_redis(const std::string& error, TimePoint now);
  // Each time that a beat finds this node and Redis up to date. False while it should stay on its share.
  bool count_present(const std::vector<Peer>& peers, TimePoint now);

 private:
  const config::RedisSettings& settings_;
  Outbox& outbox_;
  std::optional<std::vector<limits::NodeId>> known_;  // sorted
  std::optional<TimePoint> alone_since_;
  std::optional<TimePoint> back_since_;
  std::string logged_trouble_;
};

}  // namespace sluice::cluster
