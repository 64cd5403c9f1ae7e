#pragma once

#include <cstdint>
#include <string>

#include "../socket.hpp"
#include "resolver.hpp"
#include "sluice/net/origin.hpp"
#include "sluice/net/waiter.hpp"

namespace sluice::net {

struct DialError {
  enum class Step : std::uint8_t { resolve, connect, tunnel, handshake };
  enum class Cause : std::uint8_t { failed, bad_certificate, timed_out, cancelled };

  Step step = Step::connect;
  Cause cause = Cause::failed;
  std::string reason;    // empty after a timeout or a cancellation, and when there is a `proxy_status`
  int proxy_status = 0;  // the HTTP status with which a proxy refused the tunnel
};

// Opens every outbound connection: resolves the name, connects to each address in turn, asks the proxy for a
// tunnel, and completes TLS. Without TLS, a connection through a proxy ends at the proxy. The socket signals
// `waiter` whenever it is ready.
Task<Result<Socket, DialError>> dial(const Origin& origin, Resolver& resolver, Waiter& waiter,
                                     TimePoint deadline);

}  // namespace sluice::net
