#include "dialer.hpp"

#include <fmt/format.h>

#include <array>
#include <optional>

#include "proxy.hpp"
#include "round_trip.hpp"
#include "sluice/net/call.hpp"

namespace sluice::net {
namespace {

using Step = DialError::Step;
using Cause = DialError::Cause;

// Waits for the end of the TCP handshake, or of the TLS handshake.
Task<std::optional<DialError>> finish_step(Step step, Socket& socket, Waiter& waiter, TimePoint deadline) {
  while (true) {
    const IoStatus status = step == Step::handshake ? socket.handshake() : socket.finish_connecting();
    if (status == IoStatus::ok) co_return std::nullopt;
    if (socket.certificate_was_refused()) co_return DialError{step, Cause::bad_certificate, socket.error()};
    if (status != IoStatus::blocked) co_return DialError{step, Cause::failed, socket.error()};
    const Wake wake = co_await waiter.wait(deadline);
    if (wake == Wake::cancelled) co_return DialError{step, Cause::cancelled};
    if (wake == Wake::timed_out) co_return DialError{step, Cause::timed_out};
  }
}

Task<std::optional<DialError>> open_tunnel(const config::HostPort& target, const config::Proxy& proxy,
                                           Socket& socket, Waiter& waiter, TimePoint deadline) {
  const std::string head =
      fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n{1}\r\n", target.str(), proxy_header_lines(proxy));
  std::array<std::string_view, 1> request{head};
  MessageReader reader(MessageReader::Kind::response, socket, waiter.loop());
  bool was_sent = false;
  const auto error = co_await round_trip(socket, reader, waiter, request, deadline, was_sent);
  if (!error && reader.head().status / 100 == 2) co_return std::nullopt;
  if (!error) co_return DialError{.step = Step::tunnel, .proxy_status = reader.head().status};
  if (error->kind == CallError::Kind::cancelled) co_return DialError{Step::tunnel, Cause::cancelled};
  if (error->kind == CallError::Kind::timed_out) co_return DialError{Step::tunnel, Cause::timed_out};
  co_return DialError{Step::tunnel, Cause::failed, error->reason};
}

Task<std::optional<DialError>> establish(const Origin& origin, Socket& socket, Waiter& waiter,
                                         TimePoint deadline) {
  auto error = co_await finish_step(Step::connect, socket, waiter, deadline);
  if (error || !origin.tls) co_return error;
  if (origin.proxy) error = co_await open_tunnel(origin.address, *origin.proxy, socket, waiter, deadline);
  if (error) co_return error;
  socket.start_tls_client(*origin.tls, origin.address.host);
  co_return co_await finish_step(Step::handshake, socket, waiter, deadline);
}

bool another_address_may_help(const DialError& error) {
  return error.step != Step::tunnel && (error.cause == Cause::failed || error.cause == Cause::timed_out);
}

}  // namespace

Task<Result<Socket, DialError>> dial(const Origin& origin, Resolver& resolver, Waiter& waiter,
                                     TimePoint deadline) {
  const config::HostPort& server = origin.proxy ? origin.proxy->address : origin.address;
  const Addresses addresses = co_await resolver.resolve(server, waiter, deadline);
  if (waiter.cancelled()) co_return DialError{Step::resolve, Cause::cancelled};
  if (!addresses) {
    co_return DialError{Step::resolve, Cause::failed,
                        fmt::format("cannot resolve {}: {}", server.host, addresses.error())};
  }
  for (std::size_t i = 0;; ++i) {
    // An address that never answers must leave time for the next.
    const bool is_last = i + 1 == addresses->size();
    const TimePoint now = Clock::now();
    const TimePoint own_deadline = is_last ? deadline : now + (deadline - now) / 2;
    Socket socket(waiter.loop(), (*addresses)[i]);
    socket.on_ready([&waiter] { waiter.signal(); });
    auto error = co_await establish(origin, socket, waiter, own_deadline);
    if (!error) co_return std::move(socket);
    if (is_last || !another_address_may_help(*error)) co_return std::move(*error);
  }
}

}  // namespace sluice::net
