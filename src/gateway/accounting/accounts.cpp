#include "sluice/gateway/accounts.hpp"

#include <algorithm>

#include "sluice/limits/scopes.hpp"

namespace sluice::gateway {

SpendByScope budgeted_spend(const config::Config& config, std::span<const store::Spend> recorded, Day today) {
  constexpr std::string_view prefix = "workspace:";
  SpendByScope spend;
  for (const store::Spend& entry : recorded) {
    const Limits* limits = limits::limits_named(config, entry.scope);
    if (limits == nullptr || !limits->has_budget()) continue;
    store::Spent spent = entry.total;
    if (entry.scope.starts_with(prefix) &&
        !config.workspaces.named.contains(entry.scope.substr(prefix.size()))) {
      // Requests whose workspace was inferred count per user, unless the config names that workspace.
      const std::string name = entry.scope.substr(prefix.size());
      const auto is_copy = [&](const auto& named) { return name.starts_with(named.first + '@'); };
      if (entry.is_users_copy && std::ranges::any_of(config.workspaces.named, is_copy)) continue;
      if (spent == entry.per_user && spent != store::Spent{}) continue;
      spent = {spent.today - entry.per_user.today, spent.this_month - entry.per_user.this_month,
               spent.tokens_today - entry.per_user.tokens_today};
    }
    spend[entry.scope] = {today, spent.today, spent.this_month, spent.tokens_today};
  }
  return spend;
}

void add_grants(SpendByScope& spend, std::span<const store::Grant> grants, Day today) {
  for (const store::Grant& grant : grants) {
    if (first_of_month(grant.granted) != first_of_month(today)) continue;
    limits::Spend& scope = spend[grant.scope];
    scope.day = today;
    scope.granted_this_month += grant.amount;
    if (grant.granted == today) scope.granted_today += grant.amount;
  }
}

}  // namespace sluice::gateway
