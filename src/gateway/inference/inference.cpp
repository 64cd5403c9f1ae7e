#include "inference.hpp"

#include <fmt/format.h>

#include "refusals.hpp"
#include "sluice/core/text.hpp"
#include "sluice/routing/identity.hpp"

namespace sluice::gateway {
namespace {

constexpr Duration count_tokens_timeout = 10s;
// Last bytes up to this size are as good as sent, so the caller's slots are free before it can ask again.
constexpr std::size_t one_write = std::size_t{64} << 10;

Failure broken_stream(const config::Model& model, const ProviderError& fault) {
  return {.code = fault.kind == ProviderErrorKind::timed_out ? ErrorCode::upstream_timeout
                                                             : ErrorCode::upstream_failed,
          .message = fmt::format("The answer of {} broke off ({}{}{}). Try again.", model.name, fault.cause,
                                 fault.message.empty() ? "" : ": ", fault.message),
          .provider_type = fault.type};
}

Demand demand_of(const dialect::RequestSummary& request, const Headers& headers) {
  constexpr std::size_t longest_chain = 1024;
  return {.operation = std::string(name_of(request.endpoint.operation)),
          .estimated_input = request.estimated_input,
          .output_cap = request.output_cap,
          .answers = request.answers,
          .failover_chain = printable(headers.get("x-failover-chain"), longest_chain),
          .provider_route = printable(headers.get("x-provider-route"), Caller::longest_name)};
}

}  // namespace

Inference::Inference(Services& services, const Visit& visit, const config::Key* key)
    : services_(services),
      snapshot_(visit.snapshot),
      exchange_(visit.exchange),
      reply_(visit.reply),
      key_(key),
      notes_{.client = visit.client},
      lease_(services.admitter) {
  record_.id = reply_.request_id();
  record_.arrived = WallClock::now();
}

net::Task<> Inference::run(dialect::Endpoint endpoint) {
  record_.dialect = name_of(endpoint.dialect);
  Refusal refusal = co_await receive(endpoint);
  identify();
  if (!refusal) refusal = plan();
  if (!refusal && endpoint.operation == dialect::Operation::count_tokens) {
    co_await count_tokens();
    co_return;
  }
  if (!refusal) refusal = guard_against_loops();
  if (!refusal) refusal = co_await first_answer();
  if (refusal) {
    refuse(*refusal);
    co_return;
  }
  // The commit point: from here on there is no other model, and no need for the request.
  pending_.reset();
  co_await deliver();
}

net::Task<Inference::Refusal> Inference::receive(dialect::Endpoint endpoint) {
  auto body = co_await exchange_.read_body();
  if (!body) co_return exchange_.waiter().cancelled() ? cancellation() : std::move(body.error());
  auto request = dialect::read_request(endpoint, std::move(body->bytes));
  if (!request) co_return std::move(request.error());
  if (auto refusal = body->claim.grow(request->index_size())) co_return refusal;
  pending_.emplace(std::move(body->claim), std::move(*request));
  summary_ = pending_->request.summary;
  record_.asked_model = printable(summary_.model, Caller::longest_name);
  record_.streamed = summary_.stream;
  record_.demand = demand_of(summary_, exchange_.request().headers);
  co_return std::nullopt;
}

void Inference::identify() {
  const Headers& headers = exchange_.request().headers;
  routing::Identity identity =
      pending_ ? routing::identify(pending_->request, headers, key_, snapshot_.config().recognition)
               : routing::identify(headers, key_);
  record_.caller = std::move(identity.caller);
  if (!identity.named_its_conversation || !record_.caller.workspace_inferred) return;
  // A title or a compaction may not name the folder that the rest of its conversation does.
  if (identity.workspace_source == routing::WorkspaceSource::working_directory) {
    const std::string& workspace = record_.caller.workspace;
    if (services_.cluster && services_.workspace_of_conversation.get(conversation_key()) != workspace)
      services_.cluster->tell(workspace_note(conversation_key(), workspace));
    services_.workspace_of_conversation.put(conversation_key(), workspace);
  } else if (auto known = services_.workspace_of_conversation.get(conversation_key())) {
    record_.caller.workspace = std::move(*known);
  }
}

Inference::Refusal Inference::plan() {
  const config::Config& config = snapshot_.config();
  auto plan = routing::make_plan(config, {summary_.model, record_.caller, exchange_.request().headers, key_});
  if (!plan) return std::move(plan.error());
  plan_ = std::move(*plan);
  conversation_.emplace(services_, pending_->request, record_.caller, conversation_key());
  record_.demand.low_priority = plan_.low_priority;
  record_.route = plan_.route == nullptr ? "" : plan_.route->name;
  reply_.headers().add("X-Sluice-Route", plan_.route == nullptr ? "default" : record_.route);

  if (auto late = services_.late_overflows.get(conversation_key())) {
    if (late->expires > arrived_ && late->content_hash == content_hash()) return std::move(late->failure);
  }
  if (config.ledger.on_failure == config::LedgerSettings::OnFailure::refuse && services_.ledger.error())
    return ledger_unwritable();
  if (summary_.stream) reply_.keep_alive(arrived_ + plan_.policy->hold_headers, plan_.policy->keepalive);
  return std::nullopt;
}

Inference::Refusal Inference::guard_against_loops() {
  const routing::Turn& turn = conversation_->turn();
  record_.loop_repeats = turn.loop_repeats(plan_.policy->loop_guard);
  if (record_.loop_repeats == 0) return std::nullopt;
  Refusal refusal = turn.stop_loop(plan_.policy->loop_guard);
  observer_.found_loop(record_, refusal.has_value());
  return refusal;
}

net::Task<> Inference::deliver() {
  Attempt& attempt = *attempt_;
  record_.first_output = Clock::now() - arrived_;
  if (!reply_.has_begun()) {
    Headers& headers = reply_.headers();
    headers.add("X-Sluice-Model", attempt.model().name);
    headers.add("X-Sluice-Attempts", std::to_string(record_.attempts.size() + 1));
    if (!notes_.dropped.empty()) headers.add("X-Sluice-Dropped", notes_.dropped);
    headers.add_all(attempt.response_headers());
  }

  // Each write is awaited before the next read, so a slow client slows the provider.
  while (!attempt.is_over()) {
    if (!attempt.output().empty()) reply_.send_events(attempt.output());
    attempt.clear_output();
    if (exchange_.is_backlogged()) {
      const TimePoint blocked_at = Clock::now();
      co_await exchange_.flushed();
      attempt.excuse(Clock::now() - blocked_at);
    }
    if (exchange_.client_left()) {
      attempt.cancel();
    } else {
      co_await attempt.advance();
    }
  }

  std::string_view outcome = "ok";
  if (const auto& fault = attempt.fault()) {
    const bool cancelled = fault->kind == ProviderErrorKind::cancelled;
    attempt.add_error_event(cancelled ? cancellation() : broken_stream(attempt.model(), *fault));
    outcome = cancelled && exchange_.client_left() ? name_of(ErrorCode::client_closed) : "truncated";
  }
  // The row reaches the operating system before the answer's last bytes leave.
  conclude(attempt, *answering_lease_);
  note_answer();
  record(200, outcome);
  if (attempt.output().size() <= one_write) answering_lease_->release();
  if (summary_.stream) {
    reply_.end_stream(attempt.output());
  } else {
    reply_.send_json(200, attempt.output());
  }
  attempt_.reset();
  log_request(record_, notes_);
  if (exchange_.is_backlogged()) co_await exchange_.flushed();
}

// Counting is free, and agents do it in bursts: so it takes nothing from any limit, and has no row.
net::Task<> Inference::count_tokens() {
  const config::ModelPtr& model = plan_.chain.front();
  if (auto pass = services_.health.begin(model, conversation_key())) {
    auto outgoing =
        dialect::prepare(pending_->request, exchange_.request().headers, target_for(*model, *pass));
    config::Policy policy = *plan_.policy;
    policy.response_timeout = std::min(policy.response_timeout, count_tokens_timeout);
    Attempt attempt({snapshot_, policy, summary_, model}, services_.client, exchange_.waiter());
    if (outgoing) co_await attempt.start(std::move(*outgoing), false);
    if (attempt.has_answer()) {
      reply_.headers().add("X-Sluice-Model", model->name);
      reply_.send_json(200, attempt.output());
      co_return;
    }
  }
  reply_.headers().add("X-Sluice-Estimated", "true");
  reply_.send_json(200,
                   fmt::format(R"({{"input_tokens":{}}})", std::max<Tokens>(1, summary_.estimated_input)));
}

void Inference::refuse(const Failure& failure) {
  if (failure.code == ErrorCode::context_length_exceeded && reply_.has_begun()) {
    services_.late_overflows.put(conversation_key(),
                                 {content_hash(), Clock::now() + Services::LateOverflow::lifetime, failure});
    if (services_.cluster) services_.cluster->tell(overflow_note(conversation_key(), content_hash()));
  }
  if (plan_.policy != nullptr)
    reply_.headers().add("X-Sluice-Attempts", std::to_string(record_.attempts.size()));
  if (!record_.attempts.empty()) reply_.headers().add("X-Sluice-Model", record_.attempts.back().model);
  if (record_.attempts.empty() && failure.code != ErrorCode::context_length_exceeded)
    notes_.remark = failure.message;
  lease_.release();
  record(failure.status(), name_of(failure.code));
  if (failure.code != ErrorCode::client_closed) reply_.refuse(failure);
  log_request(record_, notes_);
}

void Inference::conclude(const Attempt& attempt, Lease& lease) {
  AttemptRecord& record = record_.attempts.emplace_back(attempt.conclude());
  record.started = attempt.started() - arrived_;
  if (!attempt.is_hedge()) record.waited = std::exchange(waited_for_attempt_, {});
  lease.settle({record.cost.value_or(Money()), record.usage.total()});

  const auto finish = attempt.has_answer() ? attempt.progress().finish : std::nullopt;
  record_.finish = finish ? name_of(*finish) : "";
  observer_.attempt_ended(record_, summary_.endpoint.operation, attempt, lease.claim().caller);
}

void Inference::note_answer() {
  const config::Model& model = attempt_->model();
  if (summary_.endpoint.operation == dialect::Operation::converse) {
    const routing::Turn::Answer answer{plan_.chain, model, attempt_->provider_key(), record_.attempts.back(),
                                       attempt_->progress().has_reasoning};
    record_.cache_miss = conversation_->turn().answered(answer, *plan_.policy, Clock::now());
    conversation_->keep_trail();
  }
  if (attempt_->progress().finish != dialect::Finish::length) return;
  const auto cap = dialect::output_cap(summary_, plan_.route, model);
  if (cap != dialect::output_cap(summary_, nullptr, model) && cap == plan_.route->max_output_tokens) {
    notes_.remark =
        fmt::format("cut at the route's cap: max_output_tokens of route {} is {}", record_.route, *cap);
  }
}

void Inference::record(int status, std::string_view outcome) {
  record_.status = status;
  record_.outcome = outcome;
  record_.took = Clock::now() - arrived_;
  record_.day = snapshot_.config().calendar.day_of(WallClock::now());
  const std::uint64_t serial = services_.ledger.record(record_);
  services_.handover.recorded(snapshot_.config(), record_, serial);
  observer_.request_ended(record_);
}

Failure Inference::cancellation() const {
  if (exchange_.client_left())
    return {.code = ErrorCode::client_closed, .message = "The client closed the connection."};
  return {.code = ErrorCode::overloaded, .message = "Sluice is stopping. Try again.", .retry_after = 1s};
}

std::uint64_t Inference::conversation_key() const {
  return stable_hash(record_.caller.agent, stable_hash(record_.caller.user));
}

// The same for a retry, also when that is not streamed.
std::uint64_t Inference::content_hash() const {
  return stable_hash(pending_->request.conversation.raw(), stable_hash(plan_.chain.front()->name));
}

}  // namespace sluice::gateway
