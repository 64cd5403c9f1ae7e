#include "gateway/endpoints/mcp/tool_call.hpp"

#include "gateway/endpoints/mcp/tool_selection.hpp"
#include "gateway/http/refusals.hpp"
#include "sluice/core/scope_exit.hpp"
#include "sluice/core/text.hpp"
#include "sluice/limits/claim_terms.hpp"
#include "sluice/net/contain.hpp"
#include "sluice/routing/identity.hpp"

namespace sluice::gateway {
namespace {

// A call has no conversation in it, so only its headers can say who is calling.
Caller identify_tool_caller(const Headers& headers, const config::Key* key, const config::Config& config) {
  routing::Identity identity = routing::identify({}, headers, key, config);
  Caller& caller = identity.caller;
  // An agent's MCP client has the agent's name in its User-Agent, but none of its other markers.
  for (const config::Agent& agent : config.recognition.agents) {
    if (caller.persona == "unknown" && starts_ignoring_case(headers.get("user-agent"), agent.name))
      caller.persona = agent.name;
  }
  if (!headers.has("x-task")) caller.task = "tool";
  if (!identity.named_its_conversation)
    caller.agent = printable(headers.get("mcp-session-id"), Caller::longest_name);
  return std::move(caller);
}

std::string_view outcome_of(const Result<mcp::ToolResult>& result) {
  if (!result) return name_of(result.error().code);
  return result->ok ? "ok" : "tool_error";
}

}  // namespace

ToolCall::ToolCall(const ToolRequest& context, mcp::Invocation invocation)
    : context_(context),
      waiter_(context.exchange.waiter()),
      invocation_(std::move(invocation)),
      scope_(context.shared.accounting, context, context.principal, "mcp") {
  scope_.notes().tool.emplace();
  const Headers& headers = context.head().headers;
  RequestRecord& record = scope_.record();
  record.route = "mcp";
  record.asked_model = printable(name().joined(), Caller::longest_name);
  record.caller = identify_tool_caller(headers, context.key, context.snapshot.config());
  record.demand.low_priority = equals_ignoring_case(trim(headers.get("x-priority")), "low");
}

void ToolCall::trace_as(const mcp::ClientMessage& request) {
  RequestNotes::Tool& notes = scope_.notes().tool.value();
  const bool is_string = request.id.starts_with('"');
  notes.rpc_id = is_string ? unescape(Escaped{std::string_view(request.id).substr(1, request.id.size() - 2)})
                           : request.id;
  notes.revision = request.revision;
  scope_.observer().trace_under(request.traceparent);
}

net::Task<Result<mcp::ToolResult>> ToolCall::run(mcp::Hub::OnProgress on_progress) {
  Result<FoundTool> found = co_await find_tool();
  if (!found) co_return refuse(std::move(found.error()));
  invocation_.name = found->tool.own_name;
  scope_.record().asked_model = found->tool.listed_name;

  std::optional<Failure> failure = co_await admit(*found);
  if (failure) co_return refuse(std::move(*failure));

  Result<mcp::ToolResult> result = co_await send(*found, std::move(on_progress));
  scope_.release_and_unlist();
  scope_.finish(result ? 200 : result.error().status(), outcome_of(result));
  co_return result;
}

void ToolCall::cancel() {
  was_cancelled_ = true;
  waiter_.cancel();
}

net::Task<Result<ToolCall::FoundTool>> ToolCall::find_tool() {
  RequestNotes::Tool& labels = scope_.notes().tool.value();
  auto server = choose_server(context_.snapshot.config(), context_.key, name());
  if (!server) co_return std::move(server.error());
  labels.server = (*server)->name;
  auto list = co_await context_.shared.hub.list_for(name(), waiter_);
  if (!list) co_return describe(list.error(), **server, false);
  auto tool = choose_tool(**server, **list, context_.key, name());
  if (!tool) co_return std::move(tool.error());
  labels.name = (*tool)->own_name.tool;
  labels.was_found = true;
  co_return FoundTool{**server, **tool, std::move(*list)};
}

// A call reserves no money and no tokens, so a spent budget does not stop it.
net::Task<std::optional<Failure>> ToolCall::admit(const FoundTool& found) {
  if (auto failure = scope_.check_ledger()) co_return failure;
  const config::Config& config = context_.snapshot.config();
  RequestRecord& record = scope_.record();
  limits::Claim claim = limits::make_claim({.config = config,
                                            .caller = record.caller,
                                            .key = context_.key,
                                            .low_priority = record.demand.low_priority,
                                            .generation = context_.snapshot.generation()});
  claim.options = {{limits::scopes_of(found.server)}};
  // The live entry shows the record's copy of the name, since the tool's list may be freed first.
  scope_.begin_admission(std::move(claim), record.asked_model);
  scope_.set_phase(LiveRequests::Phase::queued, record.asked_model);

  const TimePoint asked_at = Clock::now();
  const Lease::Terms terms{
      .since = asked_at, .pause_at = never, .give_up_at = asked_at + config.defaults.max_wait};
  const Lease::Outcome outcome = co_await scope_.lease().acquire(waiter_, terms);
  scope_.add_wait(Clock::now() - asked_at, outcome.blocking_limit.description);
  scope_.cancel_if_revoked();
  if (waiter_.cancelled()) co_return cancellation(false);
  if (outcome.verdict == limits::Verdict::granted) co_return std::nullopt;
  if (outcome.is_redis_unavailable) co_return redis_away();
  if (outcome.verdict == limits::Verdict::waiting)
    co_return waited_too_long(Waiting::tool_call, outcome.blocking_limit, record.waited);
  co_return queue_full();
}

net::Task<Result<mcp::ToolResult>> ToolCall::send(const FoundTool& found, mcp::Hub::OnProgress on_progress) {
  const TimePoint started = Clock::now();
  AttemptRecord attempt{.model = found.tool.listed_name,
                        .provider = "mcp:" + found.server.name,
                        .outcome = std::string(name_of(ErrorCode::internal_error)),
                        .day = context_.snapshot.config().calendar.day_of(WallClock::now()),
                        .cost = Money(),
                        .started = started - scope_.arrived()};
  scope_.record_in_flight(attempt);
  // The tool may run whatever happens next, so the attempt is recorded on every exit.
  const ScopeExit add_attempt([&] {
    attempt.took = Clock::now() - started;
    net::contain("recording a tool call", [&] { scope_.add_attempt(std::move(attempt), scope_.lease()); });
  });
  scope_.set_phase(LiveRequests::Phase::calling, scope_.record().asked_model);

  auto reply = co_await context_.shared.hub.call(
      found.tool, invocation_.arguments, scope_.observer().traceparent(), std::move(on_progress), waiter_);
  Result<mcp::ToolResult> result =
      reply ? Result<mcp::ToolResult>(std::move(*reply)) : describe(reply.error(), found.server, true);
  attempt.outcome = outcome_of(result);
  co_return result;
}

Failure ToolCall::refuse(Failure failure) {
  if (scope_.notes().log_note.empty()) scope_.notes().log_note = failure.message;
  scope_.finish_as_refused(failure);
  return failure;
}

// The failure may quote the server, so the log gets only the cause.
Failure ToolCall::describe(const mcp::ServerError& error, const config::McpServer& server, bool was_sent) {
  if (error.kind == mcp::ServerError::Kind::cancelled) return cancellation(was_sent);
  scope_.notes().log_note = "the server " + error.cause;
  Failure failure = error.as_failure(server.name);
  failure.own_words = scope_.notes().log_note;
  return failure;
}

Failure ToolCall::cancellation(bool was_sent) const {
  if (was_cancelled_ || context_.exchange.client_left())
    return {.code = ErrorCode::client_closed, .message = "The client gave up the call."};
  if (std::optional<Failure> reason = context_.exchange.problem()) {
    reason->message += was_sent ? " The tool may have run." : " The tool did not run.";
    return std::move(*reason);
  }
  if (!was_sent) return try_again("Sluice is stopping. The tool did not run; try again.");
  return {
      .code = ErrorCode::overloaded, .message = "Sluice is stopping. The tool may have run.", .final = true};
}

}  // namespace sluice::gateway
