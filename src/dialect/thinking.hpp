#pragma once

#include <optional>
#include <string_view>

#include "request_build.hpp"
#include "sluice/wire/splice.hpp"

// One scale for every dialect's control of reasoning.
namespace sluice::dialect {

using config::Thinking;

std::optional<Thinking> thinking_of_effort(std::string_view effort);
// The level in a route's param reasoning_effort, if it has one that Sluice knows.
std::optional<Thinking> effort_of_route(const RequestBuild& build);
Thinking thinking_of_budget(Tokens budget);

// False if the model is known to have no effort setting.
bool takes_effort(const config::Quirks& quirks);
// True if it is known to have one.
bool lists_efforts(const config::Quirks& quirks);

// False if the model may not be given the reasoning state that it, or another of its family, issued.
bool takes_reasoning_back(const config::Quirks& quirks);

// The level nearest to `wanted` that the model takes. A loss is recorded as dropped.
Thinking fitted_level(Thinking wanted, RequestBuild& build);
// The same, in the word that every dialect has for it.
std::string_view fitted_effort(Thinking wanted, RequestBuild& build);
// Replaces a client's own effort if the model does not take it. A word that Sluice does not know stays.
void splice_effort(wire::Json effort, RequestBuild& build, wire::Splice& splice);

// No budget stands for a level above `high`, so such a level is recorded as dropped.
Tokens fitted_budget(Thinking wanted, RequestBuild& build);

// The smallest budget that Anthropic takes.
inline constexpr Tokens least_budget = 1024;

// The tokens of thinking that a request of any dialect allows; 0 if it names no number.
Tokens thinking_budget_in(wire::Json body);

// `budget` if it is below the cap; else less, leaving room for the answer. None if nothing fits.
std::optional<Tokens> budget_below(Tokens budget, std::optional<Tokens> cap);

}  // namespace sluice::dialect
