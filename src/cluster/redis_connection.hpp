#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "sluice/config/cluster.hpp"
#include "sluice/net/stream.hpp"

struct redisReader;

namespace sluice::cluster {

using Command = std::vector<std::string>;

// A string, or an array of replies. Nil is an empty one.
struct Reply {
  std::string text;
  std::vector<Reply> items;
};

// Commands to Redis, pipelined on one connection. Any error, from Redis too, and any reply that is late
// closes it; the commands then open are never answered. It belongs to one coroutine, which sleeps on the
// waiter.
class RedisConnection {
 public:
  using OnReply = std::function<void(const Reply&)>;

  // Throws if the CA file cannot be used.
  RedisConnection(const config::RedisSettings& settings, net::Waiter& waiter);

  // Connects and signs in.
  net::Task<bool> open();
  void close(std::string error);
  bool is_open() const { return reader_ != nullptr; }
  // Why it was closed, with the fix where one is known.
  const std::string& error() const { return error_; }

  // The command leaves with the next exchange(). `blocks_for` is how long Redis may rightly hold it.
  void send(const Command& command, OnReply on_reply = {}, Duration blocks_for = {});
  // Writes, then waits for replies, for a signal, or until that time.
  net::Task<> exchange(TimePoint until);
  // Until every command is answered. False if the connection closed first.
  net::Task<bool> finish();

 private:
  struct Awaited {
    OnReply on_reply;
    TimePoint due;
  };

  void write();
  bool read();
  bool dispatch();

  const config::RedisSettings& settings_;
  net::Waiter& waiter_;
  std::shared_ptr<const net::TlsContext> tls_;
  net::Stream stream_;
  std::unique_ptr<redisReader, void (*)(redisReader*)> reader_;
  // Both are bounded by what is sent within one timeout.
  std::string unsent_;
  std::deque<Awaited> awaited_;
  std::size_t bytes_of_reply_ = 0;
  std::string error_;
};

}  // namespace sluice::cluster
