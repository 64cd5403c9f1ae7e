#include "budgets.hpp"

#include <fmt/format.h>

#include "sluice/core/escape.hpp"
#include "sluice/core/text.hpp"
#include "sluice/gateway/accounts.hpp"

namespace sluice::gateway {

using limits::Admission;
using limits::Moment;

Failure budget_exceeded(const limits::Shortfall& shortfall, const config::Model& model,
                        const Calendar& calendar) {
  const limits::Balance& balance = shortfall.balance;
  const Day renewal = limits::renewal_of(balance.kind, calendar.day_of(WallClock::now()));
  const bool in_money = balance.kind != limits::BudgetKind::daily_tokens;
  return {.code = ErrorCode::budget_exceeded,
          .message = fmt::format(
              "The {} budget of {} has {} left of {}, and this request could take {} on {}. It renews at {}. "
              "Until then, ask for a lower output cap or {}.",
              name_of(balance.kind), shortfall.scope.name, balance.display(balance.left()),
              balance.display(balance.ceiling), balance.display(shortfall.needed), model.name,
              calendar.format(calendar.start_of(renewal)),
              in_money ? "have it raised with `sluice budget grant`" : "have the budget raised"),
          .final = true};
}

void restore_spend(Admitter& admitter, const config::Config& config, const std::vector<store::Spend>& spend,
                   Day today) {
  admitter.with([&](Admission& admission, Moment now) {
    for (const auto& [scope, used] : budgeted_spend(config, spend, today)) admission.restore(scope, used);
    admission.reconfigure(config, 0, now);
  });
}

void apply_grants(Admitter& admitter, const std::vector<store::Grant>& grants) {
  admitter.with([&](Admission& admission, Moment now) {
    SpendByScope granted;
    add_grants(granted, grants, now.day);
    for (const auto& [scope, sums] : granted)
      admission.set_granted(scope, sums.granted_today, sums.granted_this_month, now);
  });
}

std::string reservations_json(Admitter& admitter) {
  std::map<std::string, limits::Charge> reserved;
  admitter.with([&](Admission& admission, Moment /*now*/) { reserved = admission.reservations(); });
  std::vector<std::string> members;
  members.reserve(reserved.size());
  for (const auto& [scope, charge] : reserved) {
    members.push_back(
        fmt::format(R"({}:{{"nanos":{},"tokens":{}}})", quote(scope), charge.money.nanos(), charge.tokens));
  }
  return '{' + join(members, ",") + '}';
}

}  // namespace sluice::gateway
