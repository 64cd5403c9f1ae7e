#include "thinking.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "sluice/core/enum_named.hpp"

namespace sluice::dialect {
namespace {

Tokens budget_of(Thinking thinking) {
  constexpr std::array<Tokens, config::thinking_names.size()> budgets{0,     2048,  2048, 8192,
                                                                      24576, 24576, 24576};
  return budgets.at(static_cast<std::size_t>(thinking));
}

// `levels` is sorted and not empty.
Thinking nearest_in(std::span<const Thinking> levels, Thinking wanted) {
  const auto above = std::ranges::upper_bound(levels, wanted);
  return above == levels.begin() ? levels.front() : *(above - 1);
}

}  // namespace

std::optional<Thinking> thinking_of_effort(std::string_view effort) {
  if (effort == "none") return Thinking::off;
  return enum_named<Thinking>(effort, config::thinking_names);
}

std::optional<Thinking> effort_of_route(const RequestBuild& build) {
  const auto params = build.route_params();
  const auto effort = std::ranges::find(params, "reasoning_effort", &config::Param::name);
  if (effort == params.end() || !effort->json.starts_with('"')) return std::nullopt;
  return thinking_of_effort(std::string_view(effort->json).substr(1, effort->json.size() - 2));
}

Thinking thinking_of_budget(Tokens budget) {
  if (budget < budget_of(Thinking::medium)) return Thinking::low;
  return budget < budget_of(Thinking::high) ? Thinking::medium : Thinking::high;
}

bool takes_effort(const config::Quirks& quirks) {
  return quirks.thinking_style != config::ThinkingStyle::none &&
         (!quirks.efforts || !quirks.efforts->empty());
}

bool lists_efforts(const config::Quirks& quirks) {
  return quirks.efforts && takes_effort(quirks);
}

bool takes_reasoning_back(const config::Quirks& quirks) {
  return quirks.thinking_style != config::ThinkingStyle::none &&
         quirks.reasoning_replay != config::ReasoningReplay::refused;
}

Thinking fitted_level(Thinking wanted, RequestBuild& build) {
  constexpr std::array usual_levels{Thinking::low, Thinking::medium, Thinking::high};
  const config::Quirks& quirks = build.quirks();
  const bool is_clients_own = build.is_same_dialect() && !build.route_thinking();
  Thinking level =
      std::max(wanted == Thinking::off && quirks.always_thinks ? Thinking::low : wanted, quirks.least_effort);
  if (level == Thinking::off) return level;
  if (quirks.efforts && !quirks.efforts->empty()) {
    level = nearest_in(*quirks.efforts, level);
  } else if (!is_clients_own) {
    level = nearest_in(usual_levels, level);
  }
  if (level < wanted || (is_clients_own && level != wanted)) build.drop("reasoning_effort");
  return level;
}

std::string_view fitted_effort(Thinking wanted, RequestBuild& build) {
  const Thinking level = fitted_level(wanted, build);
  return level == Thinking::off ? "none" : config::thinking_names.at(static_cast<std::size_t>(level));
}

void splice_effort(wire::Json effort, RequestBuild& build, wire::Splice& splice) {
  const auto asked = thinking_of_effort(effort.escaped().bytes);
  if (asked && fitted_level(*asked, build) != asked)
    splice.replace(effort, quote(fitted_effort(*asked, build)));
}

Tokens fitted_budget(Thinking wanted, RequestBuild& build) {
  if (wanted > Thinking::high) build.drop("reasoning_effort");
  return budget_of(wanted);
}

Tokens thinking_budget_in(wire::Json body) {
  const wire::Json budget = body["thinking"]["budget_tokens"]
                                .or_else(body["reasoning"]["max_tokens"])
                                .or_else(body["generationConfig"]["thinkingConfig"]["thinkingBudget"]);
  return std::clamp<Tokens>(budget.integer().value_or(0), 0, most_tokens);
}

std::optional<Tokens> budget_below(Tokens budget, std::optional<Tokens> cap) {
  if (!cap || budget < *cap) return budget;
  if (*cap <= least_budget) return std::nullopt;
  return std::max(least_budget, *cap / 2);
}

}  // namespace sluice::dialect
