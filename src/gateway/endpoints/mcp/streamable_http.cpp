#include "endpoint.hpp"

#include <fmt/format.h>

#include "../access.hpp"
#include "offer.hpp"
#include "sluice/core/random.hpp"
#include "sluice/core/text.hpp"
#include "sluice/mcp/client_message.hpp"
#include "tool_call.hpp"

namespace sluice::gateway {
namespace {

using mcp::ClientMessage;
using Kind = ClientMessage::Kind;

// Changes come in bursts; and a reload announces its own just before requests get the new config.
constexpr Duration settling_time = 100ms;
// So often a listener has the lists looked at, which brings back a server that was down.
constexpr Duration look_interval = 30s;

std::string as_event(std::string_view message) {
  return fmt::format("event: message\ndata: {}\n\n", message);
}

bool takes_events(const Visit& visit) {
  return contains(visit.exchange.request().headers.get("accept"), "text/event-stream");
}

// An answer that takes long becomes a stream, which has room for keep-alives.
void keep_alive(const Visit& visit) {
  const Duration interval = visit.snapshot.config().defaults.keepalive;
  visit.reply.keep_alive(Clock::now() + interval, interval);
}

void send(const Visit& visit, std::string_view message) {
  if (visit.reply.has_begun()) {
    visit.reply.end_stream(as_event(message));
  } else {
    visit.reply.send_json(200, message);
  }
}

// Ids are unique only within a session, and one key must not cancel another's calls.
std::optional<std::string> call_name(const ToolVisit& visit, const ClientMessage& message) {
  const std::string_view session = visit.exchange.request().headers.get("mcp-session-id");
  if (session.empty()) return std::nullopt;
  return fmt::format("{}\n{}\n{}", visit.key == nullptr ? "" : visit.key->name, session, message.id);
}

net::Task<> call_tool(const ToolVisit& visit, ClientMessage& request) {
  const auto call = std::make_shared<ToolCall>(visit, std::move(request.invocation));
  std::optional<Switchboard::Line> line;
  if (auto name = call_name(visit, request)) {
    line.emplace(visit.relay.cancellable_calls, std::move(*name),
                 visit.exchange.waiter().loop().remote([weak = std::weak_ptr(call)] {
                   // Holding it would keep it past the end of its request, which this may bring about.
                   if (ToolCall* const open = weak.lock().get()) open->cancel();
                 }));
  }
  mcp::Hub::OnProgress on_progress;
  if (takes_events(visit)) keep_alive(visit);
  if (takes_events(visit) && !request.progress_token.empty()) {
    on_progress = [&](std::string_view members) {
      if (!visit.exchange.is_backlogged()) visit.reply.send_events(as_event(request.progress(members)));
    };
  }

  const auto result = co_await call->run(std::move(on_progress));
  if (visit.exchange.waiter().cancelled()) visit.reply.headers().add("Connection", "close");
  if (result) {
    send(visit, request.call_result(*result));
  } else if (result.error().code == ErrorCode::client_closed) {
    visit.reply.end_stream("");
  } else {
    send(visit, request.call_result(result.error()));
  }
}

// False once the key is no longer good.
net::Task<bool> look_at_lists(const ToolVisit& visit) {
  const auto snapshot = visit.relay.services.snapshot();
  const auto key = authenticate(*snapshot, visit.exchange.request(), config::KeyScope::mcp);
  if (key) co_await gather_offer(visit.relay.hub, snapshot->config(), *key, visit.exchange.waiter());
  co_return static_cast<bool>(key);
}

// Until the client leaves or Sluice stops, which this stream does not delay.
net::Task<> tell_of_changes(const ToolVisit& visit, const ClientMessage& request) {
  Relay& relay = visit.relay;
  net::Waiter& waiter = visit.exchange.waiter();
  const Switchboard::Line line(relay.listeners, {}, waiter.remote_signal());
  std::uint64_t told = relay.changes;
  keep_alive(visit);
  visit.reply.send_events(request.is_modern() ? as_event(request.acknowledgement()) : ": open\n\n");

  TimePoint next_look = Clock::now() + look_interval;
  for (bool is_welcome = true; is_welcome && !relay.services.draining && !waiter.cancelled();) {
    if (request.wants_changes && told != relay.changes) {
      co_await waiter.sleep_until(Clock::now() + settling_time);
      told = relay.changes;
      visit.reply.send_events(as_event(request.change_notice()));
      is_welcome = co_await visit.exchange.flushed();
    } else if (Clock::now() < next_look) {
      co_await waiter.wait(next_look);
    } else {
      is_welcome = co_await look_at_lists(visit);
      next_look = Clock::now() + look_interval;
    }
  }
  visit.reply.end_stream(request.is_modern() ? as_event(request.listen_result()) : "");
}

net::Task<> send_tool_list(const ToolVisit& visit, const ClientMessage& request) {
  const Offer offer =
      co_await gather_offer(visit.relay.hub, visit.snapshot.config(), visit.key, visit.exchange.waiter());
  if (visit.exchange.waiter().cancelled()) {
    // A client would keep a list that was cut short.
    visit.reply.refuse({ErrorCode::overloaded, "Sluice is stopping. Try again.", 1s});
  } else {
    send(visit, request.tool_list(offer.tools));
  }
}

net::Task<> answer(const ToolVisit& visit, ClientMessage& message) {
  switch (message.kind) {
    case Kind::initialize: visit.reply.headers().add("Mcp-Session-Id", random_id("mcp_")); [[fallthrough]];
    case Kind::discover: send(visit, message.server_description()); break;
    case Kind::ping: send(visit, message.empty_result()); break;
    case Kind::send_tool_list: co_await send_tool_list(visit, message); break;
    case Kind::call_tool: co_await call_tool(visit, message); break;
    case Kind::listen: co_await tell_of_changes(visit, message); break;
    case Kind::cancel:
      if (const auto name = call_name(visit, message)) visit.relay.cancellable_calls.ring(*name);
      [[fallthrough]];
    case Kind::needs_no_answer: visit.exchange.respond(202, visit.reply.headers(), ""); break;
  }
}

}  // namespace

net::Task<std::optional<Failure>> serve_mcp(const ToolVisit& visit) {
  const net::MessageHead& request = visit.exchange.request();
  const bool is_modern = request.headers.get("mcp-protocol-version") == mcp::modern_revision;
  if (request.method == "GET" && takes_events(visit) && !is_modern) {
    const ClientMessage listen{.kind = Kind::listen};
    co_await tell_of_changes(visit, listen);
    co_return std::nullopt;
  }
  if (request.method != "POST") co_return wrong_method(visit.reply, "POST");
  if (auto failure = check_content_type(request)) co_return failure;

  auto body = co_await visit.exchange.read_body();
  if (!body) co_return std::move(body.error());
  auto message = ClientMessage::read(std::move(body->bytes), request.headers);
  if (message) {
    co_await answer(visit, *message);
  } else {
    visit.reply.send_json(message.error().status, message.error().body);
  }
  co_return std::nullopt;
}

}  // namespace sluice::gateway
