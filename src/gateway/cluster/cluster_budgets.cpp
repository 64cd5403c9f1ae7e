#include "sluice/gateway/cluster_budgets.hpp"

#include <fmt/format.h>

#include "sluice/core/escape.hpp"
#include "sluice/core/text.hpp"
#include "sluice/wire/json.hpp"

namespace sluice::gateway {

std::string write_json(const ClusterBudgets& budgets) {
  std::vector<std::string> tabs;
  tabs.reserve(budgets.tabs.size());
  for (const auto& [scope, spend, reserved] : budgets.tabs) {
    tabs.push_back(fmt::format(
        R"({{"scope":{},"day":{},"today":{},"this_month":{},"tokens_today":{},"granted_today":{},)"
        R"("granted_this_month":{},"reserved":{},"reserved_tokens":{}}})",
        quote(scope), spend.day.time_since_epoch().count(), spend.today.nanos(), spend.this_month.nanos(),
        spend.tokens_today, spend.granted_today.nanos(), spend.granted_this_month.nanos(),
        reserved.money.nanos(), reserved.tokens));
  }
  return fmt::format(R"({{"trouble":{},"tabs":[{}]}})", quote(budgets.trouble.value_or("")), join(tabs, ","));
}

std::optional<ClusterBudgets> read_cluster_budgets(std::string_view json) {
  const auto document = wire::JsonDocument::scan(json);
  if (!document || !document->root()["tabs"].is_array()) return std::nullopt;
  ClusterBudgets budgets;
  if (std::string trouble = document->root()["trouble"].text(); !trouble.empty())
    budgets.trouble = std::move(trouble);
  for (const wire::Json tab : document->root()["tabs"]) {
    const auto count = [&](std::string_view key) { return tab[key].integer().value_or(0); };
    const auto money = [&](std::string_view key) { return Money::from_nanos(count(key)); };
    budgets.tabs.push_back({tab["scope"].text(),
                            {Day(std::chrono::days(count("day"))), money("today"), money("this_month"),
                             count("tokens_today"), money("granted_today"), money("granted_this_month")},
                            {money("reserved"), count("reserved_tokens")}});
  }
  return budgets;
}

}  // namespace sluice::gateway
