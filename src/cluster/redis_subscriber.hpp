#pragma once

#include "redis_connection.hpp"
#include "sluice/cluster/member.hpp"

namespace sluice::cluster {

// Waits, on a connection of its own, for the other nodes' notes, and for word that an account has changed
// at which this node has waiters. Without it they would hear of a release only at the next beat.
class RedisSubscriber {
 public:
  RedisSubscriber(const config::RedisSettings& settings, limits::NodeId node, std::string own_signature,
                  const MemberCallbacks& callbacks, net::Loop& loop);

  net::Task<> run();
  void stop() { waiter_.cancel(); }

 private:
  net::Task<> listen();
  void set_clock(const Reply& time);
  void take_in(const Reply& streams);
  void on_message(const std::string& id, const std::string& signature, const std::string& bytes) const;

  const MemberCallbacks& callbacks_;
  std::string notes_key_;
  std::string inbox_key_;
  std::string own_signature_;
  net::Waiter waiter_;
  RedisConnection redis_;
  // A node that starts reads all the notes that Redis has kept.
  std::string last_note_ = "0";
  std::string last_nudge_;
  Duration clock_offset_{};
};

}  // namespace sluice::cluster
