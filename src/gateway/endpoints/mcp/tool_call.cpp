#include "tool_call.hpp"

#include "../refusals.hpp"
#include "../request_trace.hpp"
#include "offer.hpp"
#include "sluice/core/text.hpp"
#include "sluice/routing/identity.hpp"
#include "sluice/telemetry/log.hpp"

namespace sluice::gateway {

ToolCall::ToolCall(const ToolVisit& visit, mcp::Invocation invocation)
    : visit_(visit),
      services_(visit.relay.services),
      config_(visit.snapshot.config()),
      waiter_(visit.exchange.waiter()),
      invocation_(std::move(invocation)),
      record_{.id = visit.reply.request_id(),
              .arrived = WallClock::now(),
              .dialect = "mcp",
              .asked_model = printable(name().joined(), Caller::longest_name),
              .route = "mcp"},
      lease_(services_.admitter) {
  ++services_.reporters.open_requests;
}

ToolCall::~ToolCall() {
  --services_.reporters.open_requests;
}

net::Task<Result<mcp::ToolResult>> ToolCall::run(mcp::Hub::OnProgress on_progress) {
  identify();
  Refusal refusal = co_await find_tool();
  if (!refusal) refusal = co_await admit();
  if (refusal) {
    if (note_.empty()) note_ = refusal->message;
    record(refusal->status(), name_of(refusal->code));
    co_return std::move(*refusal);
  }
  auto result = co_await send(std::move(on_progress));
  if (result) {
    record(200, result->ok ? "ok" : "tool_error");
  } else {
    record(result.error().status(), name_of(result.error().code));
  }
  co_return result;
}

void ToolCall::cancel() {
  was_cancelled_ = true;
  waiter_.cancel();
}

// Only the headers can tell: a call has no conversation in it.
void ToolCall::identify() {
  const Headers& headers = visit_.exchange.request().headers;
  const routing::Identity identity = routing::identify({}, headers, visit_.key, config_.recognition);
  record_.caller = identity.caller;
  // An agent's MCP client bears its name, though not the markers of its requests to models.
  for (const config::Agent& agent : config_.recognition.agents) {
    if (record_.caller.persona == "unknown" && starts_ignoring_case(headers.get("user-agent"), agent.name))
      record_.caller.persona = agent.name;
  }
  if (!headers.has("x-task")) record_.caller.task = "tool";
  if (!identity.named_its_conversation)
    record_.caller.agent = printable(headers.get("mcp-session-id"), Caller::longest_name);
  record_.demand.low_priority = equals_ignoring_case(trim(headers.get("x-priority")), "low");
}

net::Task<ToolCall::Refusal> ToolCall::find_tool() {
  auto server = choose_server(config_, visit_.key, name());
  if (!server) co_return std::move(server.error());
  server_ = *server;
  auto list = co_await visit_.relay.hub.list_for(name(), waiter_);
  if (!list) co_return failure_from(list.error());
  list_ = std::move(*list);
  auto tool = choose_tool(*server_, *list_, visit_.key, name());
  if (!tool) co_return std::move(tool.error());
  tool_ = *tool;
  invocation_.name = tool_->own_name;
  record_.asked_model = tool_->listed_name;
  co_return std::nullopt;
}

// A call reserves no money and no tokens, so no spent budget stops it.
net::Task<ToolCall::Refusal> ToolCall::admit() {
  if (config_.ledger.on_failure == config::LedgerSettings::OnFailure::refuse && services_.ledger.error())
    co_return ledger_unwritable();
  limits::Claim& claim = lease_.claim();
  claim.user = record_.caller.user;
  claim.workspace = record_.caller.workspace;
  claim.low_priority = record_.demand.low_priority;
  claim.generation = visit_.snapshot.generation();
  claim.caller = limits::scopes_of(config_, record_.caller, nullptr, visit_.key);
  claim.options = {{limits::scopes_of(*server_)}};
  listing_.emplace(services_.traffic, record_, claim, tool_->listed_name);

  const TimePoint asked_at = Clock::now();
  const Lease::Terms terms{asked_at, {}, never, asked_at + config_.defaults.max_wait};
  const Lease::Outcome outcome = co_await lease_.acquire(waiter_, terms);
  record_.waited = Clock::now() - asked_at;
  if (waiter_.cancelled()) co_return cancellation();
  if (outcome.verdict == limits::Verdict::granted) co_return std::nullopt;
  if (outcome.is_cut_off) co_return redis_away();
  if (outcome.verdict == limits::Verdict::waiting)
    co_return waited_too_long(Waiting::tool_call, outcome.blocking_limit, record_.waited);
  co_return queue_full();
}

net::Task<Result<mcp::ToolResult>> ToolCall::send(mcp::Hub::OnProgress on_progress) {
  const TimePoint started = Clock::now();
  record_.day = config_.calendar.day_of(WallClock::now());
  record_.outcome = "interrupted";
  record_.attempts.push_back({.model = tool_->listed_name,
                              .provider = "mcp:" + server_->name,
                              .outcome = record_.outcome,
                              .waited = record_.waited,
                              .day = record_.day,
                              .cost = Money(),
                              .started = started - arrived_});
  services_.ledger.record_in_flight(record_);
  listing_->set(Traffic::Phase::calling, tool_->listed_name);

  auto result =
      co_await visit_.relay.hub.call(*tool_, invocation_.arguments, std::move(on_progress), waiter_);
  record_.attempts.back().took = Clock::now() - started;
  lease_.settle({});
  if (!result) co_return failure_from(result.error());
  co_return std::move(*result);
}

Failure ToolCall::failure_from(const mcp::ServerError& trouble) {
  if (trouble.kind == mcp::ServerError::Kind::cancelled) return cancellation();
  note_ = "the server " + trouble.cause;
  return trouble.as_failure(server_->name);
}

Failure ToolCall::cancellation() const {
  if (was_cancelled_ || visit_.exchange.client_left())
    return {.code = ErrorCode::client_closed, .message = "The client gave up the call."};
  if (record_.attempts.empty()) {
    return {.code = ErrorCode::overloaded,
            .message = "Sluice is stopping. The tool did not run; try again.",
            .retry_after = 1s};
  }
  return {
      .code = ErrorCode::overloaded, .message = "Sluice is stopping. The tool may have run.", .final = true};
}

void ToolCall::record(int status, std::string_view outcome) {
  listing_.reset();
  lease_.release();
  record_.status = status;
  record_.outcome = outcome;
  record_.took = Clock::now() - arrived_;
  record_.day = config_.calendar.day_of(WallClock::now());
  if (!record_.attempts.empty()) record_.attempts.back().outcome = outcome;
  services_.ledger.record(record_);

  // A name that a caller made up must not become a label.
  services_.reporters.metrics.count_tool_call(server_ == nullptr ? "none" : server_->name,
                                              tool_ == nullptr ? "none" : tool_->own_name.tool, record_);
  const net::MessageHead& head = visit_.exchange.request();
  if (const auto trace = config_.traces ? RequestTrace::start(*config_.traces, head.headers) : nullptr)
    services_.reporters.spans.send(visit_.snapshot.collector(), trace->finish(record_, head));
  log();
}

void ToolCall::log() const {
  using telemetry::Level;
  const Caller& caller = record_.caller;
  telemetry::Line(record_.status >= 500 ? Level::warn : Level::info, "tool call")
      .add("id", record_.id)
      .add("status", record_.status)
      .add("outcome", record_.outcome)
      .add("user", caller.user)
      .add("key", caller.key)
      .add("workspace", caller.workspace)
      .add("persona", caller.persona)
      .add("agent", caller.agent)
      .add("tool", record_.asked_model)
      .add("waited_ms", to_milliseconds(record_.waited))
      .add("took_ms", to_milliseconds(record_.took))
      .add("client", visit_.client)
      .add("note", note_);
}

}  // namespace sluice::gateway
