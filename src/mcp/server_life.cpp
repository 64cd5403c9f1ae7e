#include <fmt/format.h>

#include "server.hpp"
#include "sluice/core/text.hpp"
#include "sluice/net/contain.hpp"
#include "sluice/telemetry/log.hpp"

namespace sluice::mcp {
namespace {

using telemetry::Level;
using telemetry::Line;
using Kind = ServerError::Kind;

constexpr Duration longest_wait_for_pulse = 5s;
// A server may announce a change whenever it is asked for its list.
constexpr Duration pause_between_lists = 100ms;

}  // namespace

void Server::start_if_due() {
  if (phase_ != Phase::stopped || Clock::now() < backoff_.due()) return;
  ask_for_list();
  end_life_ = tasks_.start([self = shared_from_this()](net::Waiter& waiter) { return self->live(waiter); });
}

net::Task<> Server::live(net::Waiter& waiter) {
  phase_ = Phase::starting;
  try {
    co_await start_and_tend(waiter);
  } catch (...) {
    net::log_exception("the connection to an MCP server");
    net::contain("recording a failure", [this] { note_failure({Kind::disconnected, "internal error"}); });
  }
  const TransportPtr transport = std::exchange(transport_, nullptr);
  if (transport) net::contain("closing the connection to an MCP server", [&] { transport->close(); });
  phase_ = Phase::stopped;
  is_suspect_ = false;
  lists_done_ = lists_asked_;
  announce();
}

net::Task<> Server::start_and_tend(net::Waiter& waiter) {
  wake_life_ = waiter.remote_signal();
  ++plan_.vitals->starts;
  std::optional<ServerError> trouble = co_await start(waiter);
  if (!waiter.cancelled()) plan_.vitals->is_failing = trouble.has_value();
  if (!trouble) {
    const TimePoint started_at = Clock::now();
    Line(Level::info, "MCP server started")
        .add("server", settings().name)
        .add("revision", transport_->revision())
        .add("tools", std::ssize(*tools_));
    phase_ = Phase::running;
    announce();
    co_await tend(waiter);
    if (Clock::now() > started_at + Backoff::longest) backoff_.reset();
    trouble = transport_->end();
  }
  if (!waiter.cancelled()) note_failure(std::move(*trouble));
}

net::Task<std::optional<ServerError>> Server::start(net::Waiter& waiter) {
  const TimePoint deadline = Clock::now() + settings().start_timeout;
  const Opening first_opening = opening_;
  transport_ = open_transport();
  std::optional<ServerError> trouble = co_await greet(*transport_, opening_, waiter, deadline);
  if (opening_ != first_opening && trouble->kind == Kind::disconnected) {
    transport_ = open_transport();
    trouble = co_await greet(*transport_, opening_, waiter, deadline);
  }
  if (!trouble) trouble = co_await update_list(waiter, deadline);
  if (!trouble) co_return std::nullopt;

  if (trouble->kind == Kind::timed_out) {
    trouble->cause = fmt::format("did not start within {}; check it, or raise mcp_servers.{}.start_timeout",
                                 format_duration(settings().start_timeout), settings().name);
  }
  // It has been sent no call yet, so what it printed holds no arguments.
  if (trouble->server_message.empty()) trouble->server_message = transport_->last_words();
  if (!waiter.cancelled()) transport_->abandon(*trouble);
  co_return trouble;
}

TransportPtr Server::open_transport() {
  // A transport may outlive its server, and its successor's start.
  const auto on_tools_changed = [weak = weak_from_this()] {
    const auto self = weak.lock();
    if (self && self->phase_ != Phase::stopped) self->ask_for_list();
  };
  Transport::Setting setting{plan_.settings, tasks_, on_tools_changed, wake_life_};
  if (std::holds_alternative<config::Command>(settings().reached_by)) return open_stdio(std::move(setting));
  return open_http(std::move(setting), client_, plan_.origin);
}

net::Task<> Server::tend(net::Waiter& waiter) {
  while (!transport_->end() && !waiter.cancelled()) {
    const TimePoint next_list = lists_done_ == lists_asked_ ? never : listed_at_ + pause_between_lists;
    if (is_suspect_) {
      co_await check_pulse(waiter);
    } else if (next_list > Clock::now()) {
      co_await waiter.wait(next_list);
    } else {
      const auto trouble = co_await update_list(waiter, Clock::now() + settings().start_timeout);
      if (!trouble || waiter.cancelled() || transport_->end()) continue;
      is_suspect_ |= trouble->kind == Kind::timed_out;
      Line(Level::warn, "an MCP server did not list its tools, so its last list stays")
          .add("server", settings().name)
          .add("cause", trouble->cause);
    }
  }
}

net::Task<std::optional<ServerError>> Server::update_list(net::Waiter& waiter, TimePoint deadline) {
  const std::uint64_t asked = lists_asked_;
  const std::string name = settings().name;
  auto listing = co_await fetch_tools(*transport_, name, waiter, deadline);
  listed_at_ = Clock::now();
  lists_done_ = asked;
  announce();
  if (!listing) co_return std::move(listing.error());

  fresh_for_ = listing->fresh_for;
  if (tools_ && *tools_ == listing->tools) co_return std::nullopt;
  tools_ = std::make_shared<const ToolList>(std::move(listing->tools));
  if (!listing->left_out.empty()) {
    Line(Level::warn, "some tools of an MCP server are left out")
        .add("server", name)
        .add("tools", join(listing->left_out, "; "));
  }
  on_tools_changed_();
  co_return std::nullopt;
}

// A server that works on one thing at a time is not hung while a call still has time left.
net::Task<> Server::check_pulse(net::Waiter& waiter) {
  const TimePoint busy_until = call_deadlines_.empty() ? Clock::now() : *call_deadlines_.rbegin();
  const TimePoint deadline = busy_until + std::min(settings().timeout, longest_wait_for_pulse);
  const Answer pong = co_await transport_->ping(waiter, deadline);
  is_suspect_ = false;
  if (pong || waiter.cancelled()) co_return;
  if (pong.error().kind == Kind::timed_out || Clock::now() >= deadline)
    transport_->abandon({Kind::disconnected, "stopped answering, so Sluice ended it"});
}

void Server::note_failure(ServerError trouble) {
  const bool had_started = phase_ == Phase::running;
  tidy(trouble);
  trouble.may_have_run = false;
  backoff_.failed(Clock::now());
  if (!had_started) ++failed_starts_;
  Line(Level::warn, had_started ? "MCP server ended" : "MCP server did not start")
      .add("server", settings().name)
      .add("cause", trouble.cause)
      .add("said", had_started ? "" : trouble.server_message);
  last_failure_ = std::move(trouble);
}

}  // namespace sluice::mcp
