#pragma once

#include <nlohmann/json.hpp>

#include "fuzz.hpp"
#include "sluice/config/load.hpp"
#include "sluice/dialect/exchange.hpp"

namespace sluice::fuzz {

inline constexpr std::size_t client_dialects = dialect_names.size();
// Only Gemini's requests depend on it.
inline constexpr std::string_view gemini_target = "/v1beta/models/m:streamGenerateContent?alt=sse";

// JSON sets no bound on a number. The full parser stops at one that no double holds, and so proves nothing.
inline bool may_be_json(std::string_view text) {
  if (nlohmann::json::accept(text)) return true;
  try {
    return !nlohmann::json::parse(text).is_discarded();
  } catch (const nlohmann::json::out_of_range&) {
    return true;
  } catch (const nlohmann::json::parse_error&) {
    return false;
  }
}

// A model in each dialect, in their order, with the quirks that make for the most work. Then one for each
// client's dialect that has every rule for fitting a request.
inline const config::Config& four_dialects() {
  static const config::Config config = std::move(*config::load_text(R"(
secrets: {detect: true, patterns: {short: "s[0-9]t"}}
restrictions: [{name: r, match: {directory: "*/a", secrets: true}, providers: [openai], when_unknown: allow}]
providers:
  openai: {base_url: "http://one.test", quirks: {cache_marks: true}}
  anthropic: {dialect: anthropic, base_url: "http://one.test"}
  responses: {dialect: responses, base_url: "http://one.test"}
  gemini: {dialect: gemini, base_url: "http://one.test"}
models:
  deepseek-flash: {provider: openai}
  claude-haiku-4-5: {provider: anthropic}
  gpt-6.2-sol: {provider: responses}
  gemini-3.8-flash: {provider: gemini}
  strict-chat:
    provider: openai
    quirks: &strict
      {alternating_roles: true, developer_role: false, prefill: false, call_ids: nine, json_arguments: true,
       images: false, json_schema: false, provider_tools: false, forced_tool_choice: false,
       strict_history: true, text_results: true, typed_schemas: true, cumulative_arguments: true,
       refused_types: [custom], reasoning_replay: refused, thinking_style: none}
  strict-messages: {provider: anthropic, quirks: *strict}
  strict-responses: {provider: responses, quirks: *strict}
  strict-gemini: {provider: gemini, quirks: *strict}
routes:
  - {name: plain}
  - {name: shaping, thinking: low, max_output_tokens: 2000, params: {temperature: 0.2}}
)",
                                                                    "fuzz.yaml", {}));
  return config;
}

inline dialect::Target target_in(std::size_t provider, std::size_t route,
                                 const dialect::HistoryReasoning* reasoning = nullptr) {
  return {.model = *four_dialects().catalogue.models().at(provider),
          .route = &four_dialects().routes.at(route),
          .reasoning = reasoning,
          .cache_marks = true};
}

}  // namespace sluice::fuzz
