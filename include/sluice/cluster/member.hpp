#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "sluice/cluster/peer_message.hpp"
#include "sluice/config/cluster.hpp"
#include "sluice/limits/cluster_admission.hpp"

namespace sluice::cluster {

// What a member needs of its node. Both are called on the member's thread.
struct MemberCallbacks {
  // Runs the work under the lock of the node's Admission.
  std::function<void(const std::function<void(limits::ClusterAdmission&, limits::Moment)>&)> with_admission;
  // For each note of another process, with the time at which it was written.
  std::function<void(const PeerMessage&, TimePoint)> on_message;
};

struct Status {
  std::int64_t nodes = 1;            // as last known, this one included
  std::optional<std::string> error;  // why this node is on its own, while it is
  TimePoint standalone_since;
  std::int64_t outages = 0;
  std::int64_t proposals = 0;  // each is one round trip that a request waited for
  std::int64_t refused_proposals = 0;
};

// The same for as long as the node's ledger lasts, and small enough for a Lua number.
limits::NodeId node_number(std::string_view ledger_id);

// One node's dealings with Redis, on a thread of their own, so that a busy loop never looks like a slow
// Redis. Every method may be called from any thread.
class Member {
 public:
  // Throws if the CA file cannot be used. Nothing happens until start().
  Member(const config::RedisSettings& settings, limits::ClusterAdmission::Options terms,
         MemberCallbacks callbacks);
  Member(const Member&) = delete;
  Member& operator=(const Member&) = delete;
  // Reports what is still unreported, and leaves the cluster.
  ~Member();

  void start();
  // To be called whenever the ClusterAdmission has fresh news.
  void request_flush();
  void broadcast(PeerMessage note);
  // Calls `done`, on any thread, once Redis has all that this node knew and this node all that Redis did;
  // or as soon as it is clear that Redis is away. It must not use the Admission.
  void catch_up(const std::function<void()>& done);
  Status status() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sluice::cluster
