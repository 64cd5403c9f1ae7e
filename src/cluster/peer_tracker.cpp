#include "peer_tracker.hpp"

#include <algorithm>

#include "sluice/telemetry/log.hpp"

namespace sluice::cluster {

using telemetry::Level;
using telemetry::Line;

std::int64_t PeerTracker::on_redis_lost(const std::string& error, TimePoint now) {
  const std::int64_t nodes = std::max(settings_.nodes, known_ ? std::ssize(*known_) + 1 : 1);
  const bool is_new = !standalone_since_;
  if (is_new) standalone_since_ = now;
  back_since_.reset();
  outbox_.update_status([&](Status& status) {
    status.nodes = nodes;
    status.error = error;
    status.standalone_since = *standalone_since_;
    if (is_new) ++status.outages;
  });
  if (std::exchange(logged_error_, error) == error) return nodes;

  const bool refuses = settings_.on_failure == config::RedisSettings::OnFailure::refuse;
  const std::string_view headline = refuses ? "Redis is away: requests under a limit are refused"
                                            : "Redis is away: serving on this node's share of the limits";
  Line(is_new ? Level::error : Level::warn, is_new ? headline : "Redis is still away")
      .add("redis", settings_.server.address.str())
      .add("cause", error)
      .add("share", refuses ? "" : "1/" + std::to_string(nodes));
  return nodes;
}

bool PeerTracker::on_heartbeat(const std::vector<Peer>& peers, TimePoint now) {
  std::vector<limits::NodeId> present(peers.size());
  std::ranges::transform(peers, present.begin(), &Peer::node);
  if (standalone_since_) {
    if (!back_since_) back_since_ = now;
    const bool all_are_back = !known_ || std::ranges::includes(present, *known_);
    if (!all_are_back && now < *back_since_ + longest_wait_for_peers) return false;
  }
  if (!standalone_since_ && known_ == present) return true;

  const std::int64_t nodes = std::ssize(present) + 1;
  outbox_.update_status([&](Status& status) {
    status.nodes = nodes;
    status.error.reset();
  });
  Line(Level::info, standalone_since_ ? "Redis is back: limits are shared again" : "limits are shared")
      .add("nodes", nodes)
      .add("redis", settings_.server.address.str())
      .add("away_for", standalone_since_ ? format_duration(now - *standalone_since_) : "");
  known_ = std::move(present);
  standalone_since_.reset();
  logged_error_.clear();
  return true;
}

}  // namespace sluice::cluster
