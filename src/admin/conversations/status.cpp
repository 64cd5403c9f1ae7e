#include <fmt/format.h>

#include <algorithm>

#include "../caller_budgets.hpp"
#include "sluice/admin/wording.hpp"
#include "sluice/core/failure.hpp"
#include "sluice/core/json_value.hpp"
#include "sluice/core/text.hpp"

namespace sluice::admin {
namespace {

constexpr store::RequestWindow recent_requests{.most_requests = 200, .most_hours = 3};

// Without an id, the key's latest.
std::optional<store::Conversation> conversation_of(store::LedgerClient& ledger, const Caller& caller,
                                                   const std::string& id) {
  std::optional<store::Conversation> found;
  ledger.each_conversation({.id = id, .user = caller.user, .key = id.empty() ? caller.key : ""},
                           [&](const store::Conversation& conversation) { found = conversation; });
  return found;
}

// The newest first. Subagents and side requests count only where there is nothing else.
std::vector<RequestRecord> latest_turns(store::LedgerClient& ledger,
                                        const store::Conversation& conversation) {
  std::vector<RequestRecord> requests = ledger.requests_of(conversation, recent_requests).requests;
  const auto is_no_turn = [](const RequestRecord& request) {
    return request.role() != RequestRole::turn && request.role() != RequestRole::compaction;
  };
  if (!std::ranges::all_of(requests, is_no_turn)) std::erase_if(requests, is_no_turn);
  std::ranges::reverse(requests);
  return requests;
}

bool only_stayed(const RequestRecord& request) {
  const std::vector<PassedOver> models = request.reasons.passed_over_models();
  return !models.empty() && models.front().reason == PassedOver::Reason::affinity;
}

// A conversation stays on its fallback for a while, so the cause may lie some turns back.
std::string why_not_the_first(std::span<const RequestRecord> answers) {
  const auto cause = std::ranges::find_if_not(answers, only_stayed);
  if (cause == answers.begin() || cause == answers.end() || cause->reasons.passed_over.empty())
    return describe_passed_over(answers.front());
  return fmt::format("{} {} ago", describe_passed_over(*cause), counted(cause - answers.begin(), "turn"));
}

std::string describe_spend(const std::optional<store::Conversation>& conversation) {
  if (!conversation) return "no request yet";
  if (!conversation->cost()) return "cost unknown";
  return describe_cost(conversation->cost(), conversation->unpriced > 0) + " so far";
}

std::string_view period_words(limits::BudgetKind kind) {
  switch (kind) {
    case limits::BudgetKind::daily_usd:
    case limits::BudgetKind::daily_tokens: return "today";
    case limits::BudgetKind::weekly_usd: return "this week";
    case limits::BudgetKind::monthly_usd: return "this month";
    case limits::BudgetKind::total_usd: break;
  }
  return "in total";
}

// Tokens cannot be compared with money, so their budget is shown only if it is spent, or the only kind.
std::string describe_tightest(std::span<const Budget> budgets) {
  const auto tightest = std::ranges::min_element(budgets, {}, [](const Budget& budget) {
    const bool is_in_tokens = budget.balance.kind == limits::BudgetKind::daily_tokens;
    return std::pair(is_in_tokens && budget.balance.left() > 0, budget.balance.left());
  });
  if (tightest == budgets.end()) return "";
  const limits::Balance& balance = tightest->balance;
  return fmt::format("{} left {}", balance.display(balance.left()), period_words(balance.kind));
}

}  // namespace

std::string status_json(const Sources& sources, std::string_view query, const config::Key* key,
                        const Caller& caller, const TotalsLookup& totals_of) {
  constexpr std::array<std::string_view, 1> parameters{"conversation"};
  const auto conversation = conversation_of(sources.ledger, caller, Query(query, parameters)["conversation"]);
  std::vector<RequestRecord> turns;
  std::set<std::string> workspaces;
  if (conversation) {
    turns = latest_turns(sources.ledger, *conversation);
    workspaces.insert(conversation->workspace);
  }
  std::string failure = turns.empty() ? "" : turns.front().outcome;
  if (failure == "ok" || failure == name_of(ErrorCode::client_closed)) failure.clear();
  replace_all(failure, "_", " ");
  std::erase_if(turns, [](const RequestRecord& request) { return request.answer() == nullptr; });
  const std::string model = turns.empty() ? "" : turns.front().attempts.back().model;
  const std::string why = turns.empty() ? "" : why_not_the_first(turns);

  // A status line is cut at the terminal's edge, so the parts of any length come last.
  std::vector<std::string> parts{
      model, describe_spend(conversation),
      describe_tightest(budgets_of_caller(sources, key, caller, workspaces, totals_of)),
      failure.empty() ? "" : "the last request failed: " + failure, why};
  std::erase(parts, "");
  return JsonValue::object({{"line", join(parts, " · ")},
                            {"conversation", conversation ? JsonValue(conversation->id) : JsonValue(nullptr)},
                            {"model", model},
                            {"why", why},
                            {"cost_usd", conversation ? conversation->cost() : Money()}})
      .text();
}

}  // namespace sluice::admin
