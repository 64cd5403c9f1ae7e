#include <set>

#include "validation.hpp"

namespace sluice::mock {
namespace {

using config::ThinkingStyle;
using wire::Json;

void validate_thinking(Validation& request) {
  const Json root = request.root;
  const Json type = root["thinking"]["type"];
  request.require(!type.is("adaptive") || request.quirks.thinking_style != ThinkingStyle::budget,
                  "Adaptive thinking is not supported on this model.");
  request.require(!type.is("disabled") || !request.quirks.always_thinks,
                  "Thinking cannot be disabled on this model.");
  const bool forced = root["tool_choice"]["type"].is("any") || root["tool_choice"]["type"].is("tool");
  request.require(!forced || (request.quirks.forced_tool_choice && !type.is("enabled")),
                  "tool_choice may not force tool use here.");
  if (!type.is("enabled")) return;
  const auto budget = root["thinking"]["budget_tokens"].integer();
  request.require(budget >= 1024 && (request.only_counts || budget < root["max_tokens"].integer()),
                  "thinking.budget_tokens must be at least 1024 and less than max_tokens.");
  request.require(root["temperature"].number().value_or(1) == 1 && !root["top_k"] &&
                      root["top_p"].number().value_or(1) >= 0.95,
                  "Sampling values may not be changed when thinking is enabled.");
}

void validate_empty_answer(Validation& request) {
  const Json root = request.root;
  const Json choice = root["tool_choice"]["type"];
  request.require(
      root["max_tokens"].integer() != 0 ||
          !(root["stream"].is_true() || root["thinking"]["type"].is("enabled") ||
            root["output_config"]["format"] || choice.is("any") || choice.is("tool") || root["compaction"]),
      "max_tokens: 0 cannot be used with streaming, a thinking budget, an output format, a forced tool or "
      "compaction.");
}

void validate_sampling(Validation& request) {
  const Json root = request.root;
  request.require(
      request.anthropic_version != "2026-10-21" || !(root["temperature"] || root["top_p"] || root["top_k"]),
      "This API version takes no temperature, top_p or top_k.");
  request.require(root["temperature"].number() <= 1.0, "temperature must be from 0 to 1.");
  request.require(!root["temperature"] || !root["top_p"], "temperature and top_p cannot both be specified.");
}

void validate_turns(Validation& request) {
  constexpr std::string_view unanswered =
      "tool_use ids were found without tool_result blocks immediately after.";
  std::set<std::string_view> waiting;
  for (const Json message : request.root["messages"]) {
    const bool is_assistant = message["role"].is("assistant");
    request.require(waiting.empty() || (!is_assistant && message["content"].is_array()), unanswered);
    for (const Json block : message["content"]) {
      const Json type = block["type"];
      if (type.is("tool_use")) {
        request.require_name(block["id"], std::string::npos, "tool_use.id must match ^[a-zA-Z0-9_-]+$");
        request.require(block["input"].is_object(), "tool_use.input must be an object.");
        waiting.insert(block["id"].escaped().bytes);
      } else if (type.is("tool_result")) {
        request.require(waiting.erase(block["tool_use_id"].escaped().bytes) == 1,
                        "Unexpected tool_use_id in a tool_result.");
      } else {
        request.require(is_assistant || waiting.empty(), unanswered);
      }
      const auto is_signed_by = [&](std::uint64_t signer) {
        return block["signature"].is(sign(signer, block["thinking"].text()));
      };
      request.require(
          !type.is("thinking") || is_signed_by(request.signer) || is_signed_by(request.other_signer),
          "Invalid `signature` in `thinking` block.");
    }
  }
  request.require(waiting.empty(), unanswered);
}

}  // namespace

void validate_messages(Validation& request) {
  const Json root = request.root;
  request.require(!request.anthropic_version.empty(), "anthropic-version: header is required");
  request.require(request.only_counts || root["max_tokens"], "max_tokens: Field required");
  request.require(!root["messages"].first()["role"].is("system"),
                  "The first message may not be a system message.");
  for (const Json tool : root["tools"]) {
    const Json schema = tool["input_schema"];
    if (!schema) continue;
    request.require_name(tool["name"], 64, "Invalid tool name.");
    request.require(schema["type"].is("object") && !schema["oneOf"] && !schema["anyOf"] && !schema["allOf"],
                    "input_schema must be an object, with no oneOf, allOf or anyOf at the top level.");
  }
  validate_empty_answer(request);
  validate_sampling(request);
  validate_thinking(request);
  validate_turns(request);
}

}  // namespace sluice::mock
