#include "sluice/limits/model_selector.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sluice/dialect/exchange.hpp"
#include "sluice/limits/pricing.hpp"

namespace sluice::limits {
namespace {

Failure budget_exceeded(const Shortfall& shortfall, const config::Model& model, Day today,
                        const Calendar& calendar) {
  const Balance& balance = shortfall.balance;
  const bool in_money = balance.kind != BudgetKind::daily_tokens;
  const auto period = period_of(balance.kind, today);
  const std::string outlook = period ? fmt::format("It renews at {}. Until then, ask",
                                                   calendar.format(calendar.start_of(period->renewal)))
                                     : "It never renews. Ask";
  return {.code = ErrorCode::budget_exceeded,
          .message = fmt::format(
              "The {} budget of {} has {} left of {}, and this request could take {} on {}. {} for a lower "
              "output "
              "cap or {}.",
              name_of(balance.kind), shortfall.scope.name, balance.display(balance.left()),
              balance.display(balance.ceiling), balance.display(shortfall.needed), model.name, outlook,
              in_money ? "have it raised with `sluice budget grant`" : "have the budget raised"),
          .final = true};
}

}  // namespace

ModelSelector::ModelSelector(const routing::Plan& plan, const dialect::RequestSummary& request,
                             std::span<const Scope> caller_scopes, TimePoint arrived, WallTime priced_at)
    : plan_(plan),
      request_(request),
      arrived_(arrived),
      priced_at_(priced_at),
      caller_has_money_budget_(std::ranges::any_of(
          caller_scopes, [](const Scope& scope) { return scope.limits->has_money_budget(); })),
      fallback_(plan.chain, *plan.policy, arrived),
      skipped_(plan) {
  drop_unfit_models();
}

void ModelSelector::drop_unfit_models() {
  for (std::size_t position = 0; position < chain().size(); ++position) {
    const config::Model& candidate = model(position);
    const bool needs_price = caller_has_money_budget_ || candidate.limits.has_money_budget() ||
                             candidate.deployment.limits.has_money_budget() ||
                             candidate.provider->limits.has_money_budget();
    if (!dialect::provider_dialect(request_.endpoint, candidate)) {
      fallback_.drop_unsupported(position, "its provider's dialect has no such endpoint");
    } else if (needs_price && !candidate.price) {
      fallback_.drop_unsupported(position,
                                 "it has no price, and a budget applies; " + config::how_to_price(candidate));
    }
  }
}

Duration ModelSelector::wait_left(Duration waited) const {
  return std::max(Duration::zero(), plan_.policy->max_wait - waited);
}

TimePoint ModelSelector::give_up_at(TimePoint since, Duration waited) const {
  return std::min(since + wait_left(waited), fallback_.last_start());
}

Option ModelSelector::option_at(std::size_t position) const {
  const WorstCase worst(request_, plan_.route, model(position), priced_at_);
  const auto cap = fitted_cap(position);
  return {scopes_of(model(position)), cap ? worst.charge_at_cap(*cap) : worst.charge()};
}

std::optional<Tokens> ModelSelector::fitted_cap(std::size_t position) const {
  const auto found = fitted_caps_.find(position);
  return found == fitted_caps_.end() ? std::nullopt : std::optional(found->second);
}

bool ModelSelector::is_as_good(const config::Model& later, const config::Model& earlier) const {
  return later.name == earlier.name && (later.deployment.weight == 0) == (earlier.deployment.weight == 0) &&
         !plan_.placement.waits_for(earlier);
}

std::vector<Option> ModelSelector::options_for(std::span<const std::size_t> positions) const {
  std::vector<Option> options;
  options.reserve(positions.size());
  std::int64_t steps = 0;
  for (std::size_t i = 0; i < positions.size(); ++i) {
    if (i > 0 && !is_as_good(model(positions[i]), model(positions[i - 1]))) ++steps;
    options.emplace_back(option_at(positions[i])).patience_steps = steps;
  }
  return options;
}

void ModelSelector::note_shortfall(std::size_t position, const Shortfall& shortfall) {
  if (lowers_caps_ && lower_cap(position, shortfall.balance)) return;
  fallback_.drop_over_budget(position);
  const Balance& balance = shortfall.balance;
  skipped_.add({model(position).name, PassedOver::Reason::budget,
                fmt::format("the {} budget of {} had {} left, and it could take {}", name_of(balance.kind),
                            shortfall.scope.name, balance.display(balance.left()),
                            balance.display(shortfall.needed))});
  if (!last_unaffordable_ || last_unaffordable_->position <= position)
    last_unaffordable_ = Unaffordable{position, shortfall};
  const config::Allowance* allowance = shortfall.scope.allowance;
  if (allowance == nullptr) return;
  if (config::Chain chain = routing::order_deployments(allowance->over_budget, plan_.placement);
      !chain.empty())
    over_budget_chain_ = std::move(chain);
}

bool ModelSelector::lower_cap(std::size_t position, const Balance& balance) {
  const auto is_cap = [](const std::string& param) {
    return param.starts_with("max_") && param.ends_with("_tokens");
  };
  if (std::ranges::any_of(model(position).quirks.refused_params, is_cap)) return false;
  const WorstCase worst(request_, plan_.route, model(position), priced_at_);
  const Tokens cap = worst.cap_within(balance);
  if (cap < least_fitted_cap + request_.thinking_budget || cap >= fitted_cap(position).value_or(worst.cap()))
    return false;
  fitted_caps_[position] = cap;
  return true;
}

bool ModelSelector::move_to_next_stage(Claim& claim) {
  if (!fallback_.is_over_budget()) return false;
  if (!claim.on_overdraft && !over_budget_chain_.empty()) {
    begin_stage(true, claim);
  } else if (plan_.policy->fit_cap && !lowers_caps_) {
    lowers_caps_ = true;
    begin_stage(false, claim);
  } else {
    return false;
  }
  return true;
}

void ModelSelector::begin_stage(bool overdraws, Claim& claim) {
  claim.on_overdraft = overdraws;
  fallback_ = routing::Fallback(overdraws ? over_budget_chain_ : plan_.chain, *plan_.policy, arrived_);
  fitted_caps_.clear();
  last_unaffordable_.reset();
  drop_unfit_models();
}

void ModelSelector::note_choice(std::size_t chosen, std::span<const routing::Standing> standings,
                                std::string_view limit) {
  for (std::size_t position = 0; position < chosen; ++position) {
    PassedOver skipped = fallback_.why_not(position, standings[position], chosen);
    if (skipped.reason == PassedOver::Reason::limit) {
      // A ready model that nothing kept waiting was never asked for: the request had ended before its turn.
      if (chosen == chain().size() && limit.empty()) continue;
      skipped.detail = std::exchange(limit, {});
    }
    skipped_.add(std::move(skipped));
  }
}

Failure ModelSelector::give_up(std::span<const routing::Standing> standings, Moment now,
                               const Calendar& calendar) const {
  std::optional<Failure> over_budget;
  if (last_unaffordable_) {
    over_budget = budget_exceeded(last_unaffordable_->shortfall, model(last_unaffordable_->position), now.day,
                                  calendar);
  }
  return fallback_.give_up(standings, now.time, std::move(over_budget));
}

}  // namespace sluice::limits
