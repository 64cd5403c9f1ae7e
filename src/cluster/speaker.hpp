#pragma once

#include "attendance.hpp"

namespace sluice::cluster {

// Takes this node's proposals, statements and notes to Redis, and brings back the answers. They share one
// connection, so Redis gets them in the order in which they were made.
class Speaker {
 public:
  // `signature` marks this process's notes.
  Speaker(const config::RedisSettings& settings, limits::Sharing::Terms terms, std::string signature,
          const Host& host, net::Loop& loop);

  Mailbox& mailbox() { return mailbox_; }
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
  using OnAnswer = std::function<void(const Answer&, limits::Sharing&, limits::Moment)>;

  net::Task<> hold_session();
  void speak();
  void go_alone();

  Command call(std::string_view operation, std::int64_t parameter = 0) const;
  void send(const Command& command, OnAnswer on_answer);
  void propose(const limits::Proposal& proposal);
  void state(std::string_view operation, std::span<const limits::Statement> statements);
  void beat();
  void after_beat(const Answer& answer, limits::Sharing& sharing, limits::Moment now);

  const Host& host_;
  std::string prefix_;
  std::string signature_;
  Identity identity_;
  Day today_;
  net::Waiter waiter_;
  Connection redis_;
  Mailbox mailbox_;
  Attendance attendance_;
  std::optional<Session> session_;
  std::vector<std::function<void()>> catching_up_;
  std::size_t covered_by_beat_ = 0;  // of those, how many the beat under way will satisfy
  bool is_stopping_ = false;
};

}  // namespace sluice::cluster
