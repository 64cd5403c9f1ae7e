#pragma once

#include "sluice/dialect/errors.hpp"
#include "sluice/net/exchange.hpp"

namespace sluice::gateway {

// The client's side of one request: its headers, keep-alives and refusals, in its dialect.
class Reply {
 public:
  Reply(net::Exchange& exchange, Dialect dialect);

  Dialect dialect() const { return dialect_; }

  const std::string& request_id() const { return request_id_; }
  // Those added after the head has gone are never sent.
  Headers& headers() { return headers_; }
  bool has_begun() const { return has_begun_; }
  // False once it is complete, or a write has thrown.
  bool is_open() const { return state_ == State::open; }

  // From `hold_until` on, a stream with no output yet gets its 200; after that, no silence outlasts
  // `interval`. Only whole events are ever written, so a keep-alive always falls between two.
  void keep_alive(TimePoint hold_until, Duration interval);

  void send_events(std::string_view events);
  void end_stream(std::string_view last_events);
  void send(int status, std::string_view body);
  void send_json(int status, std::string_view body);
  // An error status, or an error event if the stream has begun.
  void refuse(const Failure& failure);
  // For a route that a person opens, who should read a sentence rather than JSON.
  void refuse_as_text_to_browsers();
  // Refuses, unless the reply is already complete. If the exception interrupted a write, nobody knows what
  // the client has had, so the connection is reset instead.
  void end_after_exception(const Failure& failure);

 private:
  enum class State : std::uint8_t { open, writing, complete };

  void begin_stream();
  void write(std::string_view events);
  void add_retry_headers(const Failure& failure);

  net::Exchange& exchange_;
  Dialect dialect_;
  std::string request_id_;
  Headers headers_;
  Duration keepalive_interval_{};
  bool has_begun_ = false;
  bool refuses_as_text_ = false;
  State state_ = State::open;
  dialect::StreamStage stage_ = dialect::StreamStage::before_answer;
};

}  // namespace sluice::gateway
