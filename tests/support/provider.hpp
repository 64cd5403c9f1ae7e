#pragma once

#include <deque>
#include <functional>
#include <set>
#include <thread>

#include "support/http.hpp"

namespace sluice::test {

// One request, as a provider's script sees it. The connection is kept only after a properly ended
// response; a script that returns early closes it.
class ProviderCall {
 public:
  ProviderCall(Connection& connection, const Message& own_request)
      : request(own_request), connection_(connection) {}

  void reply(int status, std::string_view body, const HeaderLines& headers = {});
  ProviderCall& open_stream(const HeaderLines& headers = {});
  // One HTTP chunk. False once the gateway has hung up.
  bool send(std::string_view bytes);
  void end_stream();
  void stream(std::string_view events);
  void reset() { connection_.reset_on_close(); }
  bool wait_for_hang_up(Duration limit = patience) { return connection_.wait_for_close(limit); }

  bool wants_stream() const { return request.json()["stream"].is_true(); }
  bool has_ended() const { return has_ended_; }
  Connection& connection() { return connection_; }

  const Message& request;

 private:
  Connection& connection_;
  bool has_ended_ = false;
};

using Script = std::function<void(ProviderCall&)>;

// A provider on loopback, with a thread for each connection. Unless told otherwise it answers "Hello".
class Provider {
 public:
  explicit Provider(ssl_ctx_st* tls = nullptr);
  Provider(const Provider&) = delete;
  Provider& operator=(const Provider&) = delete;
  ~Provider();

  std::uint16_t port() const { return port_; }
  std::string url() const { return "http://127.0.0.1:" + std::to_string(port_); }

  void always(Script script);
  // For one request each, in order, before the standing script.
  Provider& next(Script script);

  std::vector<Message> requests();
  std::size_t count() { return requests().size(); }
  std::size_t connections();
  bool wait_for_requests(std::size_t count);
  // Until no script is running.
  bool wait_until_quiet();
  void close_connections();

 private:
  void accept_all();
  void serve(int descriptor);
  Script take_script(const Message& request);

  ssl_ctx_st* tls_;
  std::uint16_t port_ = 0;
  int listener_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Script standing_;
  std::deque<Script> queued_;
  std::vector<Message> requests_;
  std::set<Connection*> open_;
  std::size_t running_ = 0;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
  std::thread acceptor_;
};

}  // namespace sluice::test
