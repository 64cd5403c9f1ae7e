#include "sluice/admin/budgets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "caller_budgets.hpp"
#include "json_of.hpp"
#include "sluice/admin/readings.hpp"

namespace sluice::admin {
namespace {

constexpr std::size_t most_budgets_shown = 200;
constexpr std::size_t most_own_workspaces = 200;

std::optional<WallTime> exhaustion_time(const limits::Balance& balance, WallTime start, WallTime end,
                                        WallTime now) {
  if (balance.left() == 0) return now;
  if (balance.spent == 0) return std::nullopt;
  const WideInteger lasts =
      WideInteger{elapsed_for_pace(start, end, now).count()} * balance.left() / balance.spent;
  if (lasts >= Duration(end - now).count()) return std::nullopt;
  return now + Duration(static_cast<std::int64_t>(lasts));
}

std::optional<std::int64_t> still_needed(const std::optional<limits::UnmetNeed>& need,
                                         const limits::Balance& balance, Day today) {
  const auto period = limits::period_of(balance.kind, today);
  if (!need || (period && need->day < period->first)) return std::nullopt;
  const std::int64_t needed = balance.share_of(need->worst_case);
  return needed > balance.left() ? std::optional(needed) : std::nullopt;
}

JsonValue budget_json(const Budget& budget) {
  const auto amount = [&](std::int64_t units) {
    return budget.balance.kind == limits::BudgetKind::daily_tokens ? JsonValue(units)
                                                                   : JsonValue(Money::from_nanos(units));
  };
  return JsonValue::object({{"scope", budget.scope},
                            {"budget", name_of(budget.balance.kind)},
                            {"limit", amount(budget.balance.ceiling)},
                            {"spent", amount(budget.balance.spent)},
                            {"reserved", amount(budget.reserved)},
                            {"left", amount(budget.left())},
                            {"renews", budget.renews},
                            {"runs_out", budget.runs_out},
                            {"needed", budget.needed ? amount(*budget.needed) : JsonValue(nullptr)}});
}

// Budgets that requests no longer fit come first, then those that will run out soonest, and then the most
// used.
bool is_more_urgent(const Budget& a, const Budget& b) {
  const auto rank = [](const Budget& budget) {
    const auto used = static_cast<double>(budget.balance.spent) /
                      static_cast<double>(std::max<std::int64_t>(1, budget.balance.ceiling));
    return std::tuple(budget.balance.left() > 0 && !budget.needed, budget.runs_out.value_or(WallTime::max()),
                      -used, std::string_view(budget.scope));
  };
  return rank(a) < rank(b);
}

std::string most_urgent_json(const Sources& sources, std::span<const limits::AccountTotals> accounts) {
  std::vector<Budget> budgets = budgets_of(sources.config, sources.issued, accounts, sources.now);
  std::ranges::sort(budgets, is_more_urgent);
  const auto shown = std::span(budgets).first(std::min(budgets.size(), most_budgets_shown));
  return JsonValue::object({{"total", budgets.size()}, {"budgets", JsonValue::array(shown, budget_json)}})
      .text();
}

}  // namespace

Duration elapsed_for_pace(WallTime start, WallTime end, WallTime now) {
  return std::max<Duration>(now - start, (end - start) / 24);
}

std::vector<Budget> budgets_of(const config::Config& config, const limits::IssuedLimits& issued,
                               std::span<const limits::AccountTotals> accounts, WallTime now) {
  const Calendar& calendar = config.calendar;
  const Day today = calendar.day_of(now);
  std::vector<Budget> budgets;
  for (limits::AccountTotals account : accounts) {
    const Limits* limits = limits::limits_named(config, issued, account.scope);
    if (limits == nullptr) continue;
    account.spend.move_to(today);
    for (const limits::Balance& balance : limits::balances(*limits, account.spend, std::nullopt)) {
      Budget& budget =
          budgets.emplace_back(Budget{account.scope, balance, balance.share_of(account.reserved)});
      budget.needed = still_needed(account.unmet_need, balance, today);
      if (const auto period = limits::period_of(balance.kind, today)) {
        budget.renews = calendar.start_of(period->renewal);
        budget.runs_out = exhaustion_time(balance, calendar.start_of(period->first), *budget.renews, now);
      } else if (balance.left() == 0) {
        budget.runs_out = now;
      }
    }
  }
  return budgets;
}

std::vector<std::string> listed_scopes(const config::Config& config, const limits::IssuedLimits& issued) {
  std::vector<std::string> scopes;
  for (const auto& entry : limits::configured_limits(config)) scopes.push_back(entry.first);
  for (const auto& entry : issued) scopes.push_back(entry.first);
  return scopes;
}

std::string budgets_json(const Sources& sources, std::vector<limits::AccountTotals> active_totals) {
  const auto named = listed_scopes(sources.config, sources.issued);
  std::set<std::string> unused(named.begin(), named.end());
  for (const limits::AccountTotals& account : active_totals) unused.erase(account.scope);
  for (const std::string& scope : unused) active_totals.push_back({scope});

  return most_urgent_json(sources, active_totals);
}

std::string own_budgets_json(const Sources& sources, const Caller& caller, const TotalsLookup& totals_of) {
  std::vector<limits::AccountTotals> accounts{totals_of("user:" + caller.user)};
  if (!caller.team.empty()) accounts.push_back(totals_of("team:" + caller.team));
  for (const store::IssuedKey& key : sources.ledger.access(sources.today()).keys) {
    if (key.holder() == caller.user) accounts.push_back(totals_of("key:" + key.name));
  }
  return most_urgent_json(sources, accounts);
}

std::vector<Budget> budgets_of_caller(const Sources& sources, const config::Key* key, const Caller& caller,
                                      const std::set<std::string>& workspaces,
                                      const TotalsLookup& totals_of) {
  std::vector<limits::AccountTotals> accounts{totals_of("key:" + caller.key),
                                              totals_of("user:" + caller.user)};
  const auto add_if_used = [&](const std::string& scope) {
    if (limits::AccountTotals totals = totals_of(scope); !totals.spend.is_zero())
      accounts.push_back(std::move(totals));
  };
  if (!caller.team.empty()) accounts.push_back(totals_of("team:" + caller.team));
  // With keys, what the whole gateway has spent is for its admins to see.
  if (key == nullptr) accounts.push_back(totals_of(std::string(gateway_scope)));
  // A header can name any workspace, so a key sees only its own, or its user's share of one.
  if (key != nullptr && !key->workspace.empty()) {
    accounts.push_back(totals_of("workspace:" + key->workspace));
  } else {
    for (const std::string& workspace : workspaces) {
      add_if_used(fmt::format("workspace:{}@{}", workspace, caller.user));
      if (key == nullptr) add_if_used("workspace:" + workspace);
    }
  }
  return budgets_of(sources.config, sources.issued, accounts, sources.now);
}

std::string usage_json(const Sources& sources, const config::Key* key, const Caller& caller,
                       std::optional<WallTime> expires, const TotalsLookup& totals_of) {
  using store::ReportKey;
  const std::string& user = caller.user;
  const store::ReportQuery query{.since = first_of_month(sources.today()),
                                 .until = sources.today(),
                                 .by = {ReportKey::day, ReportKey::workspace, ReportKey::key},
                                 .only = {{ReportKey::user, user}}};
  const std::string date = format_day(sources.today());
  store::Figures today;
  store::Figures month;
  store::Figures user_today;
  std::set<std::string> workspaces;
  const auto add = [&](const store::ReportRow& part) {
    if (part.keys[0] == date) user_today += part.figures;
    if (part.keys[2] != caller.key) return;
    month += part.figures;
    if (part.keys[0] == date) today += part.figures;
    if (workspaces.size() < most_own_workspaces) workspaces.insert(part.keys[1]);
  };
  const store::Figures user_month = sources.ledger.report_unmerged(query, add).total;

  return JsonValue::object(
             {{"key", key == nullptr ? JsonValue(nullptr) : JsonValue(caller.key)},
              {"user", user},
              {"today", json_of(today)},
              {"this_month", json_of(month)},
              {"budgets",
               JsonValue::array(budgets_of_caller(sources, key, caller, workspaces, totals_of), budget_json)},
              {"team", caller.team},
              {"expires", expires},
              {"user_today", json_of(user_today)},
              {"user_this_month", json_of(user_month)}})
      .text();
}

}  // namespace sluice::admin
