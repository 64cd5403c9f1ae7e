#include <fmt/format.h>

#include <algorithm>

#include "budgets.hpp"
#include "inference.hpp"
#include "sluice/core/random.hpp"
#include "sluice/core/text.hpp"
#include "sluice/limits/pricing.hpp"

namespace sluice::gateway {
namespace {

using limits::Verdict;
using routing::Fallback;

// Of a request that a crash cuts off, nothing is known but its input. This much output is assumed.
constexpr Tokens output_assumed_at_a_crash = 1000;

bool has_money_budget(const std::vector<limits::Scope>& scopes) {
  return std::ranges::any_of(scopes,
                             [](const limits::Scope& scope) { return scope.limits->has_money_budget(); });
}

Failure queue_full() {
  return {.code = ErrorCode::overloaded,
          .message = "Too many requests are waiting. Try again, or raise max_waiting.",
          .retry_after = 2s};
}

Failure waited_too_long(const limits::Obstacle& obstacle, Duration waited) {
  return {.code = ErrorCode::rate_limit_exceeded,
          .message = fmt::format("Sluice's rate limit was reached: {}. The request waited {}. Try again, or "
                                 "raise the limit or max_wait.",
                                 obstacle.description, format_duration(waited)),
          .retry_after = obstacle.clears_at ? *obstacle.clears_at - Clock::now() : Duration(2s),
          .limit = Failure::Limit{obstacle.unit, obstacle.size}};
}

}  // namespace

// Leaves attempt_ holding output, or says why no model gave any.
net::Task<Inference::Refusal> Inference::first_answer() {
  limits::Claim& claim = lease_.claim();
  claim.user = record_.caller.user;
  claim.workspace = record_.caller.workspace;
  claim.low_priority = plan_.low_priority;
  claim.generation = snapshot_.generation();
  claim.caller = limits::scopes_of(snapshot_.config(), record_.caller, plan_.route, key_);
  claim.input = summary_.estimated_input;
  listing_.emplace(services_.traffic, record_, claim, plan_.chain.front()->name);

  Fallback fallback(plan_.chain, *plan_.policy, arrived_);
  Refusal refusal = co_await follow(fallback);
  if (!refusal || !fallback.is_over_budget() || spent_allowance_ == nullptr) co_return refusal;

  claim.on_overdraft = true;
  notes_.over_budget = true;
  Fallback cheaper(spent_allowance_->over_budget, *plan_.policy, arrived_);
  co_return co_await follow(cheaper);
}

net::Task<Inference::Refusal> Inference::follow(Fallback& fallback) {
  drop_unfit_models(fallback);
  while (!attempt_) {
    if (exchange_.waiter().cancelled()) co_return cancellation();
    const HealthBoard::View health = services_.health.view(fallback.chain());
    Fallback::Step step = fallback.next(health.standings, health.at, wait_left(), random_fraction());
    if (auto* ready = std::get_if<Fallback::Try>(&step)) {
      Refusal refusal = co_await admit_and_try(fallback, std::move(*ready));
      if (refusal) co_return refusal;
      continue;
    }
    if (drop_unaffordable_models(fallback)) continue;
    if (const auto* pause = std::get_if<Fallback::Sleep>(&step)) {
      listing_->set(Traffic::Phase::sleeping, fallback.chain().front()->name);
      co_await sleep(*pause, health);
    } else {
      co_return fallback.give_up(health.standings, health.at);
    }
  }
  co_return std::nullopt;
}

void Inference::drop_unfit_models(Fallback& fallback) {
  for (std::size_t i = 0; i < fallback.chain().size(); ++i) {
    const config::Model& model = *fallback.chain()[i];
    std::string_view reason;
    if (!dialect::provider_dialect(summary_.endpoint, model)) {
      reason = "its provider's dialect has no such endpoint";
    } else if (!model.price &&
               (has_money_budget(lease_.claim().caller) || model.provider->limits.has_money_budget())) {
      reason = "it has no price, and a budget applies";
    }
    if (!reason.empty())
      fallback.record(i, {.kind = FaultKind::unsupported, .cause = std::string(reason)}, {}, arrived_, 0);
  }
}

net::Task<> Inference::sleep(Fallback::Sleep sleep, const HealthBoard::View& seen) {
  if (sleep.for_probe && !services_.health.watch_probes(seen, exchange_.waiter())) co_return;
  if (sleep.for_probe) {
    co_await exchange_.waiter().wait(sleep.until);
  } else {
    co_await exchange_.waiter().sleep_until(sleep.until);
  }
  const Duration slept = Clock::now() - seen.at;
  record_.waited += slept;
  waited_for_attempt_ += slept;
}

// There is no use in waiting for a model to come back that could then not be paid for.
bool Inference::drop_unaffordable_models(Fallback& fallback) {
  bool dropped = false;
  for (std::size_t i = 0; i < fallback.chain().size(); ++i) {
    if (fallback.is_out(i)) continue;
    lease_.claim().options = {option_for(*fallback.chain()[i])};
    if (!lease_.is_over_budget()) continue;
    drop_over_budget(fallback, i);
    dropped = true;
  }
  return dropped;
}

void Inference::drop_over_budget(Fallback& fallback, std::size_t position) {
  const limits::Shortfall& shortfall = lease_.claim().shortfall();
  if (!lease_.claim().on_overdraft) observer_.could_not_afford(shortfall);
  const config::Allowance* allowance = shortfall.scope.allowance;
  if (allowance != nullptr && !allowance->over_budget.empty()) spent_allowance_ = allowance;
  fallback.drop_over_budget(
      position, budget_exceeded(shortfall, *fallback.chain()[position], snapshot_.config().calendar));
}

limits::Option Inference::option_for(const config::Model& model) const {
  return {limits::scopes_of(model), limits::worst_case(summary_, plan_.route, model)};
}

net::Task<Inference::Refusal> Inference::admit_and_try(Fallback& fallback, Fallback::Try step) {
  auto& options = lease_.claim().options;
  options.clear();
  for (const std::size_t position : step.models) options.push_back(option_for(*fallback.chain()[position]));
  listing_->set(Traffic::Phase::queued, fallback.chain()[step.models.front()]->name);
  const TimePoint asked_at = Clock::now();
  const Lease::Terms terms{.since = queued_since_.value_or(asked_at),
                           .patience = plan_.policy->patience,
                           .pause_at = step.reconsider_at,
                           .give_up_at = std::min(asked_at + wait_left(), fallback.last_start())};
  const Lease::Outcome outcome = co_await lease_.acquire(exchange_.waiter(), terms);
  const Duration waited = Clock::now() - asked_at;
  record_.waited += waited;
  waited_for_attempt_ += waited;
  queued_since_.reset();

  if (exchange_.waiter().cancelled()) co_return cancellation();
  if (outcome.verdict == Verdict::granted) {
    co_await try_model(fallback, step.models[outcome.option]);
  } else if (outcome.verdict == Verdict::over_budget) {
    drop_over_budget(fallback, step.models[outcome.option]);
  } else if (outcome.verdict == Verdict::waiting && outcome.paused) {
    queued_since_ = terms.since;
    fallback.note_wait();
  } else {
    co_return fallback.overflow().value_or(outcome.verdict == Verdict::queue_full
                                               ? queue_full()
                                               : waited_too_long(outcome.obstacle, record_.waited));
  }
  co_return std::nullopt;
}

net::Task<> Inference::try_model(Fallback& fallback, std::size_t position) {
  const config::ModelPtr& model = fallback.chain()[position];
  if (fallback.is_retry(position) && !services_.health.may_retry(*model)) {
    fallback.drop(position);
    lease_.give_back_unused();
    co_return;
  }
  // While this request queued, the model may have begun to rest.
  auto pass = services_.health.begin(model, conversation_key());
  if (!pass) {
    lease_.give_back_unused();
    co_return;
  }
  auto outgoing = dialect::prepare(pending_->request, exchange_.request().headers, target_for(*model, *pass));
  if (!outgoing) {
    fallback.record(position, std::move(outgoing.error()), {}, Clock::now(), 0);
    lease_.give_back_unused();
    co_return;
  }
  const bool translated = outgoing->dialect != summary_.endpoint.dialect;
  constexpr std::size_t longest_dropped_list = 1024;
  notes_.dropped = printable(join(outgoing->dropped), longest_dropped_list);

  note_in_flight(*model);
  listing_->set(Traffic::Phase::calling, model->name);
  attempt_.emplace(Attempt::Setting{snapshot_, *plan_.policy, summary_, model}, services_.client,
                   exchange_.waiter());
  co_await attempt_->start(std::move(*outgoing), fallback.needs_new_connection(position));
  if (attempt_->has_answer()) {
    pass->answered();
    listing_->set(Traffic::Phase::answering, model->name);
    co_return;
  }
  // Health first, so that a waiter who gets this slot already knows of the fault.
  const Fault& fault = attempt_->fault().value();
  const bool has_another_key = pass->failed(fault, breaker_for(fault));
  fallback.record(position, fault, {translated, has_another_key}, Clock::now(), random_fraction());
  conclude_attempt();
  attempt_.reset();
}

void Inference::note_in_flight(const config::Model& model) {
  record_.day = snapshot_.config().calendar.day_of(WallClock::now());
  record_.outcome = "interrupted";
  AttemptRecord guess{.model = model.name,
                      .provider = model.provider->name,
                      .outcome = record_.outcome,
                      .waited = waited_for_attempt_,
                      .day = record_.day,
                      .usage = limits::worst_usage(summary_, plan_.route, model),
                      .estimated = true,
                      .started = Clock::now() - arrived_};
  guess.usage.output = std::min(guess.usage.output, output_assumed_at_a_crash);
  limits::put_price(guess, model);
  record_.attempts.push_back(std::move(guess));
  services_.ledger.note_in_flight(record_);
  record_.attempts.pop_back();
}

// A route that is in a hurry says nothing about the model's health for everyone else.
const BreakerPolicy* Inference::breaker_for(const Fault& fault) const {
  const config::Policy& policy = *plan_.policy;
  const config::Policy& usual = snapshot_.config().defaults;
  const bool shortened =
      summary_.stream ? policy.timeout < usual.timeout : policy.response_timeout < usual.response_timeout;
  const bool counts =
      fault.kind == FaultKind::unavailable || (fault.kind == FaultKind::timed_out && !shortened);
  return counts ? &policy.breaker : nullptr;
}

dialect::Target Inference::target_for(const config::Model& model, const HealthBoard::Pass& pass) const {
  return {.model = model,
          .route = plan_.route,
          .key = pass.provider_key(),
          .user = record_.caller.user,
          .conversation = record_.caller.agent,
          .client_target = exchange_.request().target,
          .memory = &services_.reasoning,
          .now = record_.arrived};
}

}  // namespace sluice::gateway
