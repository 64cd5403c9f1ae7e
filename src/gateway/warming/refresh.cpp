#include "gateway/warming/refresh.hpp"

#include <algorithm>

#include "gateway/http/refusals.hpp"
#include "gateway/inference/recall_location.hpp"
#include "sluice/core/scope_exit.hpp"
#include "sluice/core/text.hpp"
#include "sluice/limits/claim_terms.hpp"
#include "sluice/net/offload.hpp"

namespace sluice::gateway {

namespace {

using Kind = RefreshResult::Kind;

constexpr std::string_view refresh_task = "keep-warm";

Kind kind_of_failure(const ProviderError& error) {
  switch (error.kind) {
    case ProviderErrorKind::unavailable:
    case ProviderErrorKind::stale_connection: return Kind::postponed;
    case ProviderErrorKind::rejected:
    case ProviderErrorKind::unsupported: return Kind::refused;
    default: return Kind::stopped;
  }
}

}  // namespace

Refresh::Refresh(const Dependencies& dependencies, const HeldPrompt& held, net::Exchange& exchange)
    : dependencies_(dependencies),
      inference_(dependencies.inference),
      held_(held),
      snapshot_(dependencies.snapshots.current()),
      reply_(exchange, held.request.summary.endpoint.dialect),
      context_{*snapshot_,
               exchange,
               reply_,
               dialect::bare_path(held.head.path()),
               held.request.summary.endpoint,
               forwarded_,
               dependencies.authenticator} {}

net::Task<RefreshResult> Refresh::run() {
  const std::optional<Principal> principal = dependencies_.authenticator.check_again(*snapshot_, held_.head);
  if (!principal) co_return RefreshResult{};
  context_.exchange.set_user(held_.user);

  const dialect::Request& request = held_.request;
  Caller caller;
  std::optional<PlannedRequest> planned;
  const auto prepare = [&] {
    Result<routing::Plan> plan = make_plan(*principal, caller);
    if (!plan || !is_worth_it(*plan)) return;
    const dialect::Warming warming{routing::conversation_key(caller), held_.idle.entry.is_long, true};
    planned.emplace(PlannedRequest{context_, caller, WallClock::now(), summary(), std::move(*plan),
                                   Conversation(inference_.conversations, request, caller),
                                   RequestReasoning(inference_.reasoning, caller), warming});
    planned->reasoning.index(request);
  };
  co_await net::Offload(context_.exchange, request.work_size(), prepare);
  if (!planned) co_return RefreshResult{};
  co_await planned->reasoning.load(planned->conversation.turn(), planned->waiter());

  // It must not be the call that probes a failing model, since a real request would wait for it.
  const config::Chain& chain = planned->plan.chain;
  const routing::Standing standing = inference_.health.view(chain).standings.front();
  if (standing.state != routing::Standing::State::ready || standing.demoted ||
      inference_.health.down_for(*chain.front()))
    co_return RefreshResult{Kind::postponed};

  RequestScope scope(dependencies_.accounting, context_, *principal,
                     name_of(request.summary.endpoint.dialect));
  const ScopeExit release_lease([&] { scope.release_and_unlist(); });
  const RefreshResult result = co_await admit_and_send(*planned, *principal, scope);
  if (scope.record().attempts.empty()) scope.finish_without_row();
  co_return result;
}

// Its chain is the one deployment, if the config and the restrictions still allow that.
Result<routing::Plan> Refresh::make_plan(const Principal& principal, Caller& caller) const {
  const config::Config& config = snapshot_->config();
  const Headers& headers = held_.head.headers;
  routing::Identity identity = routing::identify(held_.request, headers, principal.key(), config);
  recall_location(identity, inference_.conversations, config);
  caller = identity.caller;
  routing::RestrictionDecision decision = routing::decide_restrictions(
      config, identity, held_.request,
      [&](std::uint64_t mark) { return inference_.marks.has(caller.user, mark); });

  Result<routing::Plan> plan = routing::make_plan(config, {.model = held_.request.summary.model,
                                                           .caller = caller,
                                                           .headers = headers,
                                                           .key = principal.key(),
                                                           .restrictions = std::move(decision.restrictions),
                                                           .stage = held_.stage});
  if (plan)
    std::erase_if(plan->chain,
                  [&](const config::ModelPtr& model) { return model->id() != held_.deployment; });
  return plan;
}

bool Refresh::is_worth_it(const routing::Plan& plan) const {
  if (plan.chain.empty()) return false;
  const savings::WarmingSubject subject{*plan.chain.front(), held_.request.summary.endpoint,
                                        held_.idle.cached, false, WallClock::now()};
  return inference_.warmer.is_worth_refreshing(savings::warming_terms(plan.policy->keep_warm, subject),
                                               held_.idle);
}

dialect::RequestSummary Refresh::summary() const {
  dialect::RequestSummary summary = held_.request.summary;
  summary.estimated_input = held_.idle.cached + held_.idle.uncached;
  summary.unseen_inputs = 0;
  summary.output_cap = dialect::most_refresh_output;
  summary.has_long_cache_mark = held_.idle.entry.is_long;
  return summary;
}

net::Task<RefreshResult> Refresh::admit_and_send(PlannedRequest& planned, const Principal& principal,
                                                 RequestScope& scope) {
  const routing::Plan& plan = planned.plan;
  const config::Model& model = *plan.chain.front();
  RequestRecord& record = scope.record();
  record.caller = planned.caller;
  record.caller.task = refresh_task;
  record.asked_model = printable(planned.summary.model, Caller::longest_name);
  record.route = plan.route == nullptr ? "" : plan.route->name;
  record.demand = {.operation = std::string(RequestRecord::refresh_operation),
                   .estimated_input = planned.summary.estimated_input,
                   .output_cap = planned.summary.output_cap,
                   .low_priority = true};
  record.turn.thread = held_.thread;
  if (scope.check_ledger()) co_return RefreshResult{Kind::postponed};

  const limits::ClaimTerms terms{.config = snapshot_->config(),
                                 .caller = planned.caller,
                                 .route = plan.route,
                                 .key = principal.key(),
                                 .generation = snapshot_->generation()};
  scope.begin_admission(limits::make_refresh_claim(terms, planned.summary, model, planned.arrived),
                        model.name);
  const TimePoint now = Clock::now();
  const Lease::Terms at_once{.since = now, .pause_at = never, .give_up_at = now};
  const Lease::Outcome outcome = co_await scope.lease().acquire(planned.waiter(), at_once);
  if (outcome.verdict == limits::Verdict::over_budget || planned.waiter().cancelled())
    co_return RefreshResult{};
  if (outcome.verdict != limits::Verdict::granted) co_return RefreshResult{Kind::postponed};

  RequestRepairs repairs(inference_.lessons, planned);
  const AttemptSource source{
      planned, held_.request, repairs, inference_.attempts, inference_.health, inference_.hedge_allowances};
  routing::Fallback fallback(plan.chain, planned.policy(), now);
  AdmittedAttempt::Grant grant{.provider_key = held_.provider_key};
  const std::unique_ptr<AdmittedAttempt> admitted =
      co_await inference_.attempts.make_or_refund(source, scope, fallback, std::move(grant));
  if (!admitted) co_return RefreshResult{};
  scope.record_in_flight(admitted->record_if_interrupted(plan.route));
  co_await admitted->attempt().start();
  co_return finish(*admitted, scope);
}

// The model's health is told nothing, so that no refresh sends a real request to another model.
RefreshResult Refresh::finish(AdmittedAttempt& admitted, RequestScope& scope) const {
  const Attempt& attempt = admitted.attempt();
  const std::optional<ProviderError>& error = attempt.error();
  admitted.record_and_charge();

  RequestRecord& record = scope.record();
  record.finish.clear();
  record.saved.warming_cost = record.attempts.back().cost.value_or(Money());
  if (error) {
    const Failure failure = error->kind == ProviderErrorKind::cancelled
                                ? cancellation(context_.exchange)
                                : Failure{.code = ErrorCode::upstream_failed};
    scope.finish(failure.status(), name_of(failure.code));
    return {kind_of_failure(*error)};
  }

  const bool has_hit = record.attempts.back().usage.cached >= held_.idle.cached - held_.idle.cached / 10;
  if (!has_hit)
    scope.notes().log_note = "the refresh missed the cache, so no more follow; check quirks.cache_lifetime";
  scope.finish(200, "ok");
  return {has_hit ? Kind::renewed : Kind::stopped, attempt.started()};
}

}  // namespace sluice::gateway
