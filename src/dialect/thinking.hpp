#pragma once

#include <optional>
#include <string_view>

#include "sluice/config/config.hpp"

// One scale for every dialect's control of reasoning.
namespace sluice::dialect {

using config::Thinking;

std::optional<Thinking> thinking_of_effort(std::string_view effort);
Thinking thinking_of_budget(Tokens budget);

// "none", "low", "medium" or "high". It is never below the least that the model takes.
std::string_view effort_of(Thinking thinking, const config::Quirks& quirks);
Tokens budget_of(Thinking thinking);

// The smallest budget that Anthropic takes.
inline constexpr Tokens least_budget = 1024;

// `budget` if it is below the cap; else less, leaving room for the answer. None if nothing fits.
std::optional<Tokens> budget_below(Tokens budget, std::optional<Tokens> cap);

}  // namespace sluice::dialect
