#include <algorithm>

#include "budgets.hpp"
#include "inference.hpp"
#include "refusals.hpp"
#include "sluice/core/random.hpp"
#include "sluice/core/text.hpp"
#include "sluice/limits/pricing.hpp"

namespace sluice::gateway {
namespace {

using limits::Verdict;
using routing::Fallback;

bool has_money_budget(const std::vector<limits::Scope>& scopes) {
  return std::ranges::any_of(scopes,
                             [](const limits::Scope& scope) { return scope.limits->has_money_budget(); });
}

}  // namespace

// Leaves attempt_ holding output, or says why no model gave any.
net::Task<Inference::Refusal> Inference::first_answer() {
  limits::Claim& claim = lease_.claim();
  fill_claim(claim);
  listing_.emplace(services_.traffic, record_, claim, plan_.chain.front()->name);

  Fallback fallback(plan_.chain, *plan_.policy, arrived_);
  fallback.prefer(conversation_->turn().first_choice(plan_.chain, *plan_.policy, arrived_));
  if (plan_.policy->hedge_after)
    with_hedge_allowance([&](auto& allowance) { allowance.count_request(plan_.policy->hedge_percent); });
  Refusal refusal = co_await follow(fallback);
  if (!refusal || !fallback.is_over_budget() || spent_allowance_ == nullptr) co_return refusal;

  claim.on_overdraft = true;
  notes_.over_budget = true;
  Fallback cheaper(spent_allowance_->over_budget, *plan_.policy, arrived_);
  co_return co_await follow(cheaper);
}

void Inference::fill_claim(limits::Claim& claim) const {
  claim.user = record_.caller.user;
  claim.workspace = record_.caller.workspace;
  claim.low_priority = plan_.low_priority;
  claim.generation = snapshot_.generation();
  claim.caller = limits::scopes_of(snapshot_.config(), record_.caller, plan_.route, key_);
  claim.input = summary_.estimated_input;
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
      fallback.record(i, {.kind = ProviderErrorKind::unsupported, .cause = std::string(reason)}, {}, arrived_,
                      0);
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
    const std::size_t position = step.models[outcome.option];
    if (plan_.policy->hedge_after && fallback.chain().size() > 1) {
      co_await race(fallback, position);
    } else {
      co_await try_model(fallback, position);
    }
  } else if (outcome.verdict == Verdict::over_budget) {
    drop_over_budget(fallback, step.models[outcome.option]);
  } else if (outcome.verdict == Verdict::waiting && outcome.paused) {
    queued_since_ = terms.since;
    fallback.note_wait();
  } else if (outcome.is_cut_off) {
    co_return fallback.overflow().value_or(redis_away());
  } else {
    co_return fallback.overflow().value_or(
        outcome.verdict == Verdict::queue_full
            ? queue_full()
            : waited_too_long(Waiting::request, outcome.blocking_limit, record_.waited));
  }
  co_return std::nullopt;
}

}  // namespace sluice::gateway
