#include "sluice/net/client.hpp"

#include "pool.hpp"
#include "proxy.hpp"
#include "resolver.hpp"

namespace sluice::net {
namespace {

using Kind = CallError::Kind;

CallError interrupted(Wake wake) {
  return {wake == Wake::cancelled ? Kind::cancelled : Kind::timed_out};
}

bool is_handed_to_proxy(const Origin& origin) {
  return origin.proxy && !origin.tls;
}

std::string head_of(const CallRequest& request) {
  std::string head;
  head.reserve(request.headers.lines().size() + request.target.size() + 128);
  head.append(request.method).append(" ");
  if (is_handed_to_proxy(request.origin)) head.append("http://").append(request.host);
  head.append(request.target).append(" HTTP/1.1\r\nHost: ").append(request.host);
  head.append("\r\nContent-Length: ").append(std::to_string(total_size(request.body))).append("\r\n");
  if (is_handed_to_proxy(request.origin)) head += proxy_header_lines(*request.origin.proxy);
  head.append(request.headers.lines()).append("\r\n");
  return head;
}

}  // namespace

struct Client::State {
  Resolver resolver;
  std::vector<std::unique_ptr<Pool>> pools;

  Pool& pool_of(const Waiter& waiter) const { return *pools[waiter.loop().index()]; }
};

Client::Client(LoopGroup& loops) : state_(std::make_unique<State>()) {
  for (std::size_t i = 0; i < loops.size(); ++i) state_->pools.push_back(std::make_unique<Pool>(loops[i]));
}

Client::~Client() = default;

Call::Call(Client& client, Waiter& waiter) : client_(*client.state_), waiter_(waiter) {}

Call::~Call() = default;

Task<std::optional<CallError>> Call::send(CallRequest& request) {
  if (!request.needs_new_connection) link_ = client_.pool_of(waiter_).take(request.origin);
  const bool reused = link_ != nullptr;
  if (!reused) {
    auto error = co_await connect(request);
    if (error && error->kind == Kind::no_connection && request.origin.proxy)
      error = proxy_trouble(*request.origin.proxy, "gave no connection (" + error->reason + ")");
    if (error) co_return error;
  }
  link_->socket.on_ready([this] { waiter_.signal(); });
  link_->reader.start_message();

  const std::string head = head_of(request);
  request.body.insert(request.body.begin(), head);
  auto error = co_await exchange(request.body, request.deadline);
  if (error && error->kind == Kind::broken && reused && !link_->reader.has_begun())
    error->kind = Kind::stale_connection;
  if (!error && is_handed_to_proxy(request.origin) && response().status == 407)
    error = proxy_refusal(*request.origin.proxy, response().status);
  co_return error;
}

Task<std::optional<CallError>> Call::connect(const CallRequest& request) {
  const TimePoint deadline = std::min(request.deadline, Clock::now() + request.connect_timeout);
  const config::HostPort& server =
      request.origin.proxy ? request.origin.proxy->address : request.origin.address;
  const Addresses addresses = co_await client_.resolver.resolve(server, waiter_, deadline);
  if (waiter_.cancelled()) co_return interrupted(Wake::cancelled);
  if (!addresses)
    co_return CallError{Kind::no_connection, "cannot resolve " + server.host + ": " + addresses.error()};

  std::optional<CallError> error;
  for (std::size_t i = 0; i < addresses->size(); ++i) {
    // An address that swallows packets must leave time for the next.
    const TimePoint now = Clock::now();
    const TimePoint own_deadline = i + 1 < addresses->size() ? now + (deadline - now) / 2 : deadline;
    link_ = std::make_unique<Link>(waiter_.loop(), request.origin, (*addresses)[i]);
    link_->socket.on_ready([this] { waiter_.signal(); });
    error = co_await establish(request.origin, own_deadline);
    if (!error || error->kind != Kind::no_connection) break;
  }
  co_return error;
}

Task<std::optional<CallError>> Call::establish(const Origin& origin, TimePoint deadline) {
  auto error = co_await complete(Stage::connecting, deadline);
  if (error || !origin.tls) co_return error;
  if (origin.proxy) error = co_await open_tunnel(origin, deadline);
  if (error) co_return error;
  link_->socket.start_tls_client(*origin.tls, origin.address.host);
  co_return co_await complete(Stage::handshake, deadline);
}

Task<std::optional<CallError>> Call::complete(Stage stage, TimePoint deadline) {
  Socket& socket = link_->socket;
  const bool connected = stage == Stage::handshake;
  while (true) {
    const IoStatus status = connected ? socket.handshake() : socket.finish_connecting();
    if (status == IoStatus::ok) co_return std::nullopt;
    if (socket.certificate_was_refused()) co_return CallError{Kind::bad_certificate, socket.error()};
    if (status != IoStatus::blocked)
      co_return CallError{Kind::no_connection, (connected ? "TLS failed: " : "") + socket.error()};
    const Wake wake = co_await waiter_.wait(deadline);
    if (wake == Wake::cancelled) co_return interrupted(wake);
    if (wake == Wake::timed_out) co_return CallError{Kind::no_connection, "connect_timeout passed"};
  }
}

// A server may refuse a request before it has read all of it, so this reads while it writes.
Task<std::optional<CallError>> Call::exchange(std::span<std::string_view> unsent, TimePoint deadline) {
  if (total_size(unsent) <= largest_small_message) {
    link_->socket.give_way();
    const Wake wake = co_await waiter_.wait(deadline);
    if (wake != Wake::signalled) co_return interrupted(wake);
  }
  MessageReader& reader = link_->reader;
  bool can_write = true;
  while (true) {
    while (can_write && !unsent.empty()) {
      const Io io = link_->socket.write(unsent);
      if (io.status == IoStatus::blocked) break;
      can_write = io.status == IoStatus::ok;
      consume(unsent, io.bytes);
    }
    was_sent_ = unsent.empty();
    const IoStatus status = reader.read_head();
    if (status == IoStatus::ok && reader.head().status >= 200) {
      reusable_ = was_sent_ && reader.head().keep_alive;
      co_return std::nullopt;
    }
    if (status == IoStatus::ok) {
      reader.start_message();
    } else if (status == IoStatus::blocked) {
      const Wake wake = co_await waiter_.wait(deadline);
      if (wake != Wake::signalled) co_return interrupted(wake);
    } else {
      co_return broken();
    }
  }
}

const MessageHead& Call::response() const {
  return link_->reader.head();
}

Task<Result<std::string_view, CallError>> Call::read(TimePoint deadline) {
  while (!waiter_.cancelled()) {
    const MessageReader::Piece piece = link_->reader.read_body();
    if (piece.status == IoStatus::ok) co_return piece.bytes;
    if (piece.status != IoStatus::blocked) co_return broken();
    const Wake wake = co_await waiter_.wait(deadline);
    if (wake == Wake::timed_out) co_return interrupted(wake);
  }
  co_return interrupted(Wake::cancelled);
}

bool Call::is_done() const {
  return link_->reader.is_done();
}

void Call::recycle() {
  if (reusable_) client_.pool_of(waiter_).give(std::move(link_));
  link_.reset();
  reusable_ = false;
}

CallError Call::broken() const {
  if (!link_->reader.problem().empty()) return {Kind::broken, "not valid HTTP: " + link_->reader.problem()};
  return {Kind::broken, link_->socket.error().empty() ? "the connection was closed" : link_->socket.error()};
}

}  // namespace sluice::net
