#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "dial.hpp"
#include "sluice/core/time.hpp"

struct pg_result;

namespace sluice::store::postgres {

// The numbers are PostgreSQL's own.
enum class Type : std::uint8_t { boolean = 16, bytes = 17, integer = 20, text = 25 };

struct Parameter {
  Type type = Type::integer;
  std::optional<std::string> text;  // nothing for NULL
};
using Parameters = std::vector<Parameter>;

struct Clear {
  void operator()(pg_result* result) const;
};
using Rows = std::unique_ptr<pg_result, Clear>;

// For one thread at a time. A statement that the server refuses throws StoreError. A server that is gone or
// silent for too long throws PostgresUnavailable, as does a request to stop; the connection is then closed
// for good.
class Connection {
 public:
  Connection(const std::string& url, Duration patience, std::stop_token stop = {});

  // Gives the result of the script's last statement.
  Rows execute(const char* script);
  Rows query(const std::string& sql, const Parameters& parameters);
  // Sends it without waiting. The next call of another method waits for all that were queued, and throws for
  // them. Until then they may lie in memory, so the caller bounds their number.
  void queue(const std::string& sql, const Parameters& parameters);
  // By the last statement.
  std::int64_t rows_changed();

  // Until a channel that this connection listens on is notified, or the time has passed.
  void wait_for_notification(Duration longest);

  Duration patience() const { return patience_; }

 private:
  class Alarm;

  pg_conn* handle() const;
  void settle_queue();
  Rows collect();
  Rows next_result();
  void keep(Rows result, Rows& kept);
  void throw_if_refused(const Rows& result);
  bool wait_for_socket(short events, Duration longest);
  void exchange(short events);
  void check(bool succeeded);
  [[noreturn]] void give_up(const std::string& cause);

  Duration patience_;
  std::stop_token stop_;
  std::shared_ptr<Alarm> alarm_;
  Handle handle_;
  std::string last_queued_;  // empty while nothing is queued
  std::int64_t rows_changed_ = 0;
};

}  // namespace sluice::store::postgres
