#pragma once

#include "peer_tracker.hpp"

namespace sluice::cluster {

// Sends this node's proposals, reports and messages to Redis, and applies the replies. They share one
// connection, so Redis gets them in the order in which they were made.
class RedisSession {
 public:
  // `process_id` identifies this process's messages, so that its subscriber can skip them.
  RedisSession(const config::RedisSettings& settings, limits::ClusterAdmission::Options options,
               std::string process_id, const MemberCallbacks& callbacks, net::Loop& loop);

  Outbox& outbox() { return outbox_; }
  // Keeps a session going, and starts another when one fails, until stop().
  net::Task<> run();
  void stop();

 private:
  // The state of one connection.
  struct Session {
    std::string script;  // its SHA-1
    bool is_reporting = false;
    bool awaits_heartbeat = false;
    TimePoint next_heartbeat;
    std::int64_t serial = 0;  // of the last change that a heartbeat returned
    std::vector<Peer> peers;
  };
  using OnScriptReply = std::function<void(const ScriptReply&, limits::ClusterAdmission&, limits::Moment)>;

  net::Task<> run_session();
  void flush();
  void enter_standalone();

  Command script_call(std::string_view operation, std::int64_t parameter = 0) const;
  void send(const Command& command, OnScriptReply on_result);
  void send_proposal(const limits::Proposal& proposal);
  void send_reports(std::string_view operation, std::span<const limits::AccountReport> reports);
  void send_heartbeat();
  void on_heartbeat_reply(const ScriptReply& result, limits::ClusterAdmission& cluster_admission,
                          limits::Moment now);

  const MemberCallbacks& callbacks_;
  std::string prefix_;
  std::string process_id_;
  Identity identity_;
  Day today_;
  net::Waiter waiter_;
  RedisConnection redis_;
  Outbox outbox_;
  PeerTracker peers_;
  std::optional<Session> session_;
  std::vector<std::function<void()>> catching_up_;
  std::size_t covered_by_heartbeat_ = 0;  // how many of those the heartbeat in flight will satisfy
  bool is_stopping_ = false;
};

}  // namespace sluice::cluster
