#include <fmt/format.h>

#include <algorithm>

#include "../thinking.hpp"
#include "gemini.hpp"
#include "sluice/core/text.hpp"

namespace sluice::dialect::gemini {

using config::ThinkingStyle;
using wire::Json;

std::optional<Thinking> asked_thinking(Json root) {
  const Json config = root["generationConfig"]["thinkingConfig"];
  if (const auto level = thinking_of_effort(to_lower(config["thinkingLevel"].text()))) return level;
  const auto budget = config["thinkingBudget"].integer();
  if (budget == 0) return Thinking::off;
  if (budget > 0) return thinking_of_budget(*budget);
  // A budget of -1 leaves the amount to the model.
  return budget || config["includeThoughts"].is_true() ? std::optional(Thinking::medium) : std::nullopt;
}

std::string thinking_config(Thinking wanted, RequestBuild& build) {
  const config::Quirks& quirks = build.quirks();
  bool thinks = wanted != Thinking::off;
  if (quirks.thinking_style == ThinkingStyle::none) {
    if (thinks) build.drop("thinking");
    return "";
  }
  std::vector<std::string> members;
  if (quirks.thinking_style != ThinkingStyle::level) {
    const Tokens least = quirks.always_thinks ? 128 : 0;
    const Tokens budget = budget_below(fitted_budget(wanted, build), build.cap).value_or(0);
    members.push_back(fmt::format(R"("thinkingBudget":{})", std::max(budget, least)));
    if (thinks && budget == 0 && least == 0) {
      build.drop("thinking");
      thinks = false;
    }
  } else if (takes_effort(quirks)) {
    members.push_back(
        fmt::format(R"("thinkingLevel":"{}")", fitted_effort(thinks ? wanted : Thinking::low, build)));
  } else {
    build.drop("reasoning_effort");
  }
  // Gemini refuses this with a budget of 0.
  if (thinks && build.request.summary.wants_reasoning) members.emplace_back(R"("includeThoughts":true)");
  return '{' + join(members, ",") + '}';
}

bool forces_a_call(Json root) {
  return equals_ignoring_case(root["toolConfig"]["functionCallingConfig"]["mode"].escaped().bytes, "ANY");
}

bool asks_for_json(Json root) {
  return root["generationConfig"]["responseMimeType"].is("application/json");
}

std::string_view first_provider_tool(Json root) {
  for (const Json tool : root["tools"]) {
    for (const Json member : tool) {
      if (member && !member.key_is("functionDeclarations")) return member.key().bytes;
    }
  }
  return "";
}

bool declares_functions(Json root) {
  return std::ranges::any_of(root["tools"], [](Json tool) { return !tool["functionDeclarations"].empty(); });
}

}  // namespace sluice::dialect::gemini
