#include "flight.hpp"

#include <algorithm>

#include "recorded.hpp"
#include "sluice/dialect/exchange.hpp"
#include "sluice/limits/pricing.hpp"

namespace sluice::replay {

using limits::Verdict;

Flight::Flight(World& world, RequestRecord recorded, std::function<void()> wake)
    : world_(world), recorded_(std::move(recorded)), summary_(summary_of(recorded_)) {
  claim_.on_verdict = std::move(wake);
}

std::optional<TimePoint> Flight::step() {
  TimePoint due = now();
  while (due <= now()) {
    switch (phase_) {
      case Phase::arriving: due = arrive(); break;
      case Phase::choosing: due = choose(); break;
      case Phase::queued: due = queue(); break;
      case Phase::calling: due = call(); break;
      case Phase::leaving: end(recorded_.outcome); break;
      case Phase::ended: return std::nullopt;
    }
  }
  return due;
}

TimePoint Flight::arrive() {
  auto plan = world_.planner.plan(recorded_);
  if (!plan) {
    end(name_of(plan.error().code));
    return now();
  }
  plan_ = std::move(*plan);
  if (plan_.route != nullptr) replayed_.route = plan_.route->name;
  fill(claim_);
  follow(plan_.chain);
  first_choice_ = world_.hindsight.first_choice(recorded_, plan_, now());
  return now();
}

void Flight::follow(const config::Chain& chain) {
  fallback_.emplace(chain, *plan_.policy, simulated(recorded_.arrived));
  first_choice_ = 0;
  phase_ = Phase::choosing;
  const bool has_money_budget = std::ranges::any_of(
      claim_.caller, [](const limits::Scope& scope) { return scope.limits->has_money_budget(); });
  const Tokens input = script_.ending() == nullptr ? 0 : script_.ending()->usage.input;
  for (std::size_t i = 0; i < chain.size(); ++i) {
    const config::Model& model = *chain[i];
    const bool overflows = input > model.context_window.value_or(most_tokens) && !script_.names(model.name);
    const bool needs_price = has_money_budget || model.provider->limits.has_money_budget();
    is_too_long_ = is_too_long_ || overflows;
    if (overflows || !dialect::provider_dialect(summary_.endpoint, model) || (needs_price && !model.price))
      fallback_->record(i, {.kind = ProviderErrorKind::unsupported}, {}, now(), 0);
  }
}

TimePoint Flight::choose() {
  std::vector<std::size_t> models;
  for (std::size_t i = 0; i < fallback_->chain().size(); ++i) {
    if (!fallback_->is_out(i) && !is_passed_over(i)) models.push_back(i);
  }
  if (models.empty()) {
    if (const auto due = keep_last_back_off()) return *due;
    run_out_of_models();
    return now();
  }
  std::ranges::sort(models, {}, [&](std::size_t i) {
    return std::tuple(script_.retries_used(model_at(i).name) > 0, i != first_choice_, i);
  });
  if (const auto due = keep_recorded_wait(models)) return *due;
  join_queue(std::move(models));
  return now();
}

// The position of the model that the row tried next, of those that are left.
std::optional<std::size_t> Flight::next_recorded() const {
  const auto position_of = [&](const AttemptRecord* attempt) -> std::optional<std::size_t> {
    for (std::size_t i = 0; attempt != nullptr && i < fallback_->chain().size(); ++i) {
      if (!fallback_->is_out(i) && model_at(i).name == attempt->model) return i;
    }
    return std::nullopt;
  };
  for (const AttemptRecord* failure : script_.failures()) {
    if (const auto position = position_of(failure)) return position;
  }
  return position_of(script_.ending());
}

// How long a failing model was rested is not recorded. So it yields to the model that the row went to.
bool Flight::is_passed_over(std::size_t position) const {
  const std::string& name = model_at(position).name;
  if (!script_.has_played(name) && !is_failing(name)) return false;
  const auto next = next_recorded();
  return next && *next != position;
}

void Flight::take_verdict() {
  if (claim_.verdict() == Verdict::waiting) {
    refuse(ErrorCode::rate_limit_exceeded, limits::Admission::blocking_limit(claim_).description);
    return;
  }
  if (claim_.verdict() == Verdict::queue_full) {
    refuse(ErrorCode::overloaded, "max_waiting");
    return;
  }
  const std::size_t position = queueing_.models[claim_.option()];
  const config::Model& model = model_at(position);
  if (claim_.verdict() == Verdict::over_budget) {
    drop_over_budget(position);
  } else if (script_.ending() == nullptr) {
    // With no tokens to charge, it takes nothing from others. A provider's own refusal stands.
    const bool was_throttled =
        recorded_.outcome == name_of(ErrorCode::rate_limit_exceeded) && is_failing(model.name);
    if (was_throttled) replayed_.waited = recorded_.waited;
    end(was_throttled ? std::string_view(recorded_.outcome) : admitted);
  } else if (!is_passed_over(position)) {
    begin_call(model);
    return;
  }
  world_.admission.withdraw(claim_, world_.now);
}

void Flight::drop_over_budget(std::size_t position) {
  const limits::Shortfall& shortfall = claim_.shortfall();
  const config::Allowance* allowance = shortfall.scope.allowance;
  if (allowance != nullptr && !allowance->over_budget.empty()) spent_allowance_ = allowance;
  spent_budget_ = shortfall.scope.name + " has spent its " + std::string(name_of(shortfall.balance.kind));
  fallback_->drop_over_budget(position, {});
}

void Flight::run_out_of_models() {
  // A model that failed may since have become unaffordable.
  for (std::size_t i = 0; i < fallback_->chain().size(); ++i) {
    if (!script_.has_played(model_at(i).name)) continue;
    claim_.options = {option_for(model_at(i))};
    if (world_.admission.is_over_budget(claim_, world_.now)) drop_over_budget(i);
  }
  if (fallback_->is_over_budget() && spent_allowance_ != nullptr && !claim_.on_overdraft) {
    claim_.on_overdraft = true;
    follow(spent_allowance_->over_budget);
  } else if (!replayed_.attempts.empty()) {
    end(name_of(ErrorCode::upstream_failed));
  } else if (!spent_budget_.empty()) {
    refuse(ErrorCode::budget_exceeded, spent_budget_);
  } else {
    end(name_of(is_too_long_ ? ErrorCode::context_length_exceeded : ErrorCode::invalid_request));
  }
}

limits::Option Flight::option_for(const config::Model& model) const {
  return {limits::scopes_of(model), limits::worst_case(summary_, plan_.route, model)};
}

void Flight::fill(limits::Claim& claim) const {
  const Planner& planner = world_.planner;
  claim.user = recorded_.caller.user;
  claim.workspace = recorded_.caller.workspace;
  claim.low_priority = plan_.low_priority;
  claim.caller =
      limits::scopes_of(planner.config(), recorded_.caller, plan_.route, planner.key_of(recorded_));
  claim.input = summary_.estimated_input;
}

void Flight::refuse(ErrorCode code, const std::string& limit) {
  ++world_.comparison.refused_by[limit];
  end(name_of(code));
}

void Flight::end(std::string_view outcome) {
  world_.admission.leave(claim_, world_.now);
  if (outcome != recorded_.outcome) world_.strayed_at = now();
  replayed_.outcome = outcome;
  world_.comparison.replayed.add(replayed_);
  phase_ = Phase::ended;
}

}  // namespace sluice::replay
