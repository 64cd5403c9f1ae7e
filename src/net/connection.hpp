#pragma once

#include <atomic>

#include "message_reader.hpp"
#include "sluice/config/config.hpp"
#include "sluice/net/exchange.hpp"

namespace sluice::net {

// What all of a server's connections share.
struct ServerContext {
  config::ServerLimits limits;
  Handler handler;
  std::atomic<std::size_t> buffered_bytes = 0;
  std::atomic<bool> draining = false;
};

// A client's connection. It is the Exchange for each of its requests in turn.
class Connection final : public Exchange {
 public:
  Connection(Loop& loop, int descriptor, ServerContext& server, const TlsContext* tls);

  // With a `refusal`, the first request gets it and is the last.
  Task<> serve(std::optional<Failure> refusal, std::function<void()> on_request);
  bool is_idle() const { return phase_ == Phase::between_requests && !reader_.has_begun(); }

  const MessageHead& request() const override { return reader_.head(); }
  const config::IpAddress& peer() override { return peer_ ? *peer_ : peer_.emplace(socket_.peer()); }
  const std::optional<Failure>& problem() const override { return problem_; }
  Task<Result<Body>> read_body() override;

  void respond(int status, const Headers& headers, std::string_view body) override;
  void begin_stream(int status, const Headers& headers) override;
  void write(std::string_view bytes) override { send_chunk(bytes, false); }
  void end_stream(std::string_view last_bytes) override { send_chunk(last_bytes, true); }
  Task<bool> flushed() override;
  bool is_backlogged() const override { return !backlog_.empty(); }
  void abort() override;

  void on_alarm(std::function<void()> callback) override { on_alarm_ = std::move(callback); }
  void set_alarm(TimePoint due) override { alarm_.set(due); }
  Waiter& waiter() override { return waiter_; }
  bool client_left() const override { return client_left_; }

 private:
  enum class Phase : std::uint8_t { between_requests, before_body, after_body, closing };

  Task<bool> read_head();
  std::optional<Failure> make_room(Body& body, std::uint64_t bytes) const;
  IoStatus read_some_body(Body& body, std::optional<Failure>& refusal);
  void watch_for_hang_up();
  Task<> discard_input();
  void on_socket_ready();

  void start_head(int status, const Headers& headers);
  void send_chunk(std::string_view bytes, bool last);
  void send(std::span<std::string_view> slices);
  void send_backlog();

  ServerContext& server_;
  Socket socket_;
  MessageReader reader_;
  Waiter waiter_;
  Timer alarm_;
  std::function<void()> on_alarm_;
  std::optional<Failure> problem_;
  std::optional<config::IpAddress> peer_;
  std::string unsent_head_;
  std::string backlog_;  // at most one write's worth, since writers await flushed()
  std::size_t backlog_sent_ = 0;
  Phase phase_ = Phase::between_requests;
  bool keep_alive_ = false;
  bool response_complete_ = false;
  bool client_left_ = false;
};

}  // namespace sluice::net
