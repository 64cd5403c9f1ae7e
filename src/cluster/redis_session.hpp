#pragma once

#include "peer_tracker.hpp"

namespace sluice::cluster {

// Takes this node's proposals, statements and notes to Redis, and brings back the answers. They share one
// connection, so Redis gets them in the order in which they were made.
class RedisSession {
 public:
  // `signature` marks this process's notes.
  RedisSession(const config::RedisSettings& settings, limits::ClusterAdmission::Options terms,
               std::string signature, const MemberCallbacks& callbacks, net::Loop& loop);

  Outbox& outbox() { return outbox_; }
  // Keeps a session going, and starts another when one fails, until stop().
  net::Task<> run();
  void stop();

 private:
  // What lasts as long as one connection.
  struct Session {
    std::string script;  // its SHA-1
    bool is_stating = false;
    bool is_beating = false;
    TimePoint next_beat;
    std::int64_t serial = 0;  // of the last change that a beat brought
    std::vector<Peer> peers;
  };
  using OnAnswer = std::function<void(const Answer&, limits::ClusterAdmission&, limits::Moment)>;

  net::Task<> hold_session();
  void speak();
  void enter_standalone();

  Command call(std::string_view operation, std::int64_t parameter = 0) const;
  void send(const Command& command, OnAnswer on_answer);
  void propose(const limits::Proposal& proposal);
  void state(std::string_view operation, std::span<const limits::AccountReport> reports);
  void beat();
  void after_beat(const Answer& answer, limits::ClusterAdmission& cluster_admission, limits::Moment now);

  const MemberCallbacks& callbacks_;
  std::string prefix_;
  std::string signature_;
  Identity identity_;
  Day today_;
  net::Waiter waiter_;
  RedisConnection redis_;
  Outbox outbox_;
  PeerTracker peers_;
  std::optional<Session> session_;
  std::vector<std::function<void()>> catching_up_;
  std::size_t covered_by_beat_ = 0;  // of those, how many the beat under way will satisfy
  bool is_stopping_ = false;
};

}  // namespace sluice::cluster
