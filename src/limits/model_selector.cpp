#include "sluice/limits/model_selector.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sluice/dialect/exchange.hpp"
#include "sluice/limits/pricing.hpp"

namespace sluice::limits {
namespace {

Failure budget_exceeded(const Shortfall& shortfall, const config::Model& model, Day today,
                        const Calendar& calendar) {
  const Balance& balance = shortfall.balance;
  const bool in_money = balance.kind != BudgetKind::daily_tokens;
  return {.code = ErrorCode::budget_exceeded,
          .message = fmt::format(
              "The {} budget of {} has {} left of {}, and this request could take {} on {}. It renews at {}. "
              "Until then, ask for a lower output cap or {}.",
              name_of(balance.kind), shortfall.scope.name, balance.display(balance.left()),
              balance.display(balance.ceiling), balance.display(shortfall.needed), model.name,
              calendar.format(calendar.start_of(renewal_of(balance.kind, today))),
              in_money ? "have it raised with `sluice budget grant`" : "have the budget raised"),
          .final = true};
}

}  // namespace

ModelSelector::ModelSelector(const routing::Plan& plan, const dialect::RequestSummary& request,
                             std::span<const Scope> caller_scopes, TimePoint arrived)
    : plan_(plan),
      request_(request),
      arrived_(arrived),
      caller_has_money_budget_(std::ranges::any_of(
          caller_scopes, [](const Scope& scope) { return scope.limits->has_money_budget(); })),
      fallback_(plan.chain, *plan.policy, arrived) {
  drop_unfit_models();
}

void ModelSelector::drop_unfit_models() {
  for (std::size_t position = 0; position < chain().size(); ++position) {
    const config::Model& candidate = model(position);
    const bool needs_price = caller_has_money_budget_ || candidate.provider->limits.has_money_budget();
    if (!dialect::provider_dialect(request_.endpoint, candidate)) {
      fallback_.drop_unsupported(position, "its provider's dialect has no such endpoint");
    } else if (needs_price && !candidate.price) {
      fallback_.drop_unsupported(position, "it has no price, and a budget applies");
    }
  }
}

Duration ModelSelector::wait_left(Duration waited) const {
  return std::max(Duration::zero(), plan_.policy->max_wait - waited);
}

TimePoint ModelSelector::give_up_at(TimePoint since, Duration waited) const {
  return std::min(since + wait_left(waited), fallback_.last_start());
}

Option ModelSelector::option_for(const config::Model& model) const {
  return {scopes_of(model), worst_case(request_, plan_.route, model)};
}

std::vector<Option> ModelSelector::options_for(std::span<const std::size_t> positions) const {
  std::vector<Option> options;
  options.reserve(positions.size());
  for (const std::size_t position : positions) options.push_back(option_for(model(position)));
  return options;
}

void ModelSelector::drop_over_budget(std::size_t position, const Shortfall& shortfall) {
  fallback_.drop_over_budget(position);
  if (!last_unaffordable_ || last_unaffordable_->position <= position)
    last_unaffordable_ = Unaffordable{position, shortfall};
  const config::Allowance* allowance = shortfall.scope.allowance;
  if (allowance != nullptr && !allowance->over_budget.empty()) over_budget_chain_ = &allowance->over_budget;
}

bool ModelSelector::move_to_over_budget_chain(Claim& claim) {
  if (claim.on_overdraft || over_budget_chain_ == nullptr || !fallback_.is_over_budget()) return false;
  claim.on_overdraft = true;
  fallback_ = routing::Fallback(*over_budget_chain_, *plan_.policy, arrived_);
  last_unaffordable_.reset();
  drop_unfit_models();
  return true;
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
