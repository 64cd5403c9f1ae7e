#include "sluice/net/stream.hpp"

#include "resolver.hpp"

namespace sluice::net {

Stream::Stream(Waiter& waiter) : waiter_(waiter), resolver_(std::make_unique<Resolver>()) {}

Stream::~Stream() = default;

Task<std::optional<std::string>> Stream::connect(const config::HostPort& server, const TlsContext* tls,
                                                 TimePoint deadline) {
  const Addresses addresses = co_await resolver_->resolve(server, waiter_, deadline);
  if (!addresses) co_return "cannot resolve " + server.host + ": " + addresses.error();
  // A failover may move the name, so the next connection looks it up afresh.
  resolver_ = std::make_unique<Resolver>();

  std::optional<std::string> error;
  for (std::size_t i = 0; i < addresses->size(); ++i) {
    // An address that swallows packets must leave time for the next.
    const TimePoint now = Clock::now();
    const TimePoint own_deadline = i + 1 < addresses->size() ? now + (deadline - now) / 2 : deadline;
    socket_ = std::make_unique<Socket>(waiter_.loop(), (*addresses)[i]);
    socket_->on_ready([this] { waiter_.signal(); });
    error = co_await complete(Stage::connecting, own_deadline);
    if (!error) break;
  }
  if (!error && tls != nullptr) {
    socket_->start_tls_client(*tls, server.host);
    error = co_await complete(Stage::handshake, deadline);
    if (error) error->insert(0, "TLS failed: ");
  }
  if (error) close();
  co_return error;
}

Task<std::optional<std::string>> Stream::complete(Stage stage, TimePoint deadline) {
  while (true) {
    const IoStatus status = stage == Stage::handshake ? socket_->handshake() : socket_->finish_connecting();
    if (status == IoStatus::ok) co_return std::nullopt;
    if (status != IoStatus::blocked) co_return why_broken();
    const Wake wake = co_await waiter_.wait(deadline);
    if (wake != Wake::signalled) co_return "no answer in time";
  }
}

void Stream::close() {
  socket_.reset();
}

Result<std::size_t, std::string> Stream::write(std::string_view bytes) {
  std::size_t taken = 0;
  while (taken < bytes.size()) {
    const std::string_view rest = bytes.substr(taken);
    const Io io = socket_->write({&rest, 1});
    if (io.status == IoStatus::blocked) break;
    if (io.status != IoStatus::ok) return why_broken();
    taken += io.bytes;
  }
  return taken;
}

Result<std::string_view, std::string> Stream::read() {
  const std::span<char> space = waiter_.loop().scratch();
  const Io io = socket_->read(space);
  if (io.status == IoStatus::closed || io.status == IoStatus::failed) return why_broken();
  return std::string_view(space.data(), io.bytes);
}

std::string Stream::why_broken() const {
  return socket_->error().empty() ? "the connection was closed" : socket_->error();
}

}  // namespace sluice::net
