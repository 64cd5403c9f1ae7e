#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "sluice/net/message.hpp"
#include "sluice/net/origin.hpp"
#include "sluice/net/waiter.hpp"

namespace sluice::net {

struct CallRequest {
  const Origin& origin;
  std::string_view method = "POST";
  std::string_view target;
  std::string_view host;
  const Headers& headers;
  std::vector<std::string_view> body;
  Duration connect_timeout{};
  TimePoint deadline;  // for the response's head
  bool needs_new_connection = false;
};

struct CallError {
  enum class Kind : std::uint8_t {
    no_connection,
    bad_certificate,
    proxy_failed,      // its reason names the proxy and the fix
    stale_connection,  // a pooled connection closed without a byte of response
    broken,
    timed_out,
    cancelled,
  };

  Kind kind = Kind::broken;
  std::string reason;
};

// A pool of idle connections for each loop, and the resolver. Destroy it after the loops have stopped.
class Client {
 public:
  explicit Client(LoopGroup& loops);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

 private:
  friend class Call;
  struct State;
  std::unique_ptr<State> state_;
};

struct ClientConnection;

// One request and its response. Destroying it closes the connection at once, unless it was recycled.
class Call {
 public:
  Call(Client& client, Waiter& waiter);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  // Connects if need be, sends the request, and reads the response's head.
  Task<std::optional<CallError>> send(CallRequest& request);
  // True once the server may have the whole request.
  bool was_sent() const { return was_sent_; }
  const MessageHead& response() const;

  // What one read brought, valid until the caller next waits. Empty at the body's end.
  Task<Result<std::string_view, CallError>> read(TimePoint deadline);
  bool is_done() const;
  // Gives the connection back for another call, once the last bytes of its response have come.
  void recycle();

 private:
  Client::State& client_;
  Waiter& waiter_;
  std::unique_ptr<ClientConnection> connection_;
  bool was_sent_ = false;
  bool reusable_ = false;
};

}  // namespace sluice::net
