#include <algorithm>

#include "../thinking.hpp"
#include "messages.hpp"
#include "sluice/core/text.hpp"

namespace sluice::dialect::messages {

using config::ThinkingStyle;

std::string path(const RequestBuild& build) {
  const Endpoint endpoint = build.request.summary.endpoint;
  std::string path = endpoint.operation == Operation::count_tokens ? "/messages/count_tokens" : "/messages";
  const std::string_view asked = build.target.client_target;
  const bool is_beta =
      std::ranges::count(split_list(asked.substr(asked.find('?') + 1), '&'), "beta=true") > 0;
  if (is_beta && endpoint.dialect == Dialect::anthropic) path += "?beta=true";
  return path;
}

ThinkingControl thinking_control(Thinking wanted, bool budget_allowed, RequestBuild& build) {
  const config::Quirks& quirks = build.quirks();
  if (wanted == Thinking::off && !quirks.always_thinks) {
    return {.thinking = quirks.thinking_style == ThinkingStyle::none ? "" : R"({"type":"disabled"})"};
  }
  if (quirks.thinking_style == ThinkingStyle::adaptive) {
    return {R"({"type":"adaptive"})", effort_of(wanted, quirks), true};
  }
  const auto budget = budget_below(budget_of(std::max(wanted, Thinking::low)), build.cap);
  if (quirks.thinking_style == ThinkingStyle::none || !budget_allowed || !budget) {
    build.drop("thinking");
    return {};
  }
  return {.thinking = R"({"type":"enabled","budget_tokens":)" + std::to_string(*budget) + '}', .is_on = true};
}

void allow_prefix_mismatch(std::string& thinking, RequestBuild& build) {
  if (!build.quirks().binds_thinking || contains(thinking, "block_binding")) return;
  if (!thinking.ends_with('}') || !contains(thinking, "\"type\"")) thinking = R"({"type":"adaptive"})";
  thinking.insert(thinking.size() - 1, R"(,"block_binding":{"prefix_mismatch_behavior":"drop_block"})");
  build.beta = "thinking-binding-controls-2026-08-01";
}

}  // namespace sluice::dialect::messages
