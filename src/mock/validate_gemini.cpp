#include <algorithm>
#include <utility>
#include <vector>

#include "validation.hpp"

namespace sluice::mock {
namespace {

using wire::Json;

std::vector<std::string_view> names_of(Json turn, std::string_view kind) {
  std::vector<std::string_view> names;
  for (const Json part : turn["parts"]) {
    if (part[kind]) names.push_back(part[kind]["name"].escaped().bytes);
  }
  return names;
}

// `parameters` takes a subset of OpenAPI's schemas.
bool is_in_subset(Json schema) {
  const bool has_foreign_keyword = schema["$schema"] || schema["$ref"] || schema["const"] ||
                                   schema["additionalProperties"] || schema["type"].is_array();
  return !has_foreign_keyword && (!schema["items"] || is_in_subset(schema["items"])) &&
         std::ranges::all_of(schema["properties"], is_in_subset) &&
         std::ranges::all_of(schema["anyOf"], is_in_subset);
}

bool is_accepted(Json signature, std::uint64_t signer) {
  return signature.is(sign(signer, "")) || signature.is("skip_thought_signature_validator") ||
         signature.is("context_engineering_is_the_way_to_go");
}

void validate_contents(Validation& request) {
  constexpr std::string_view unpaired =
      "The function response parts must match the function call parts of the turn before.";
  std::vector<std::string_view> waiting;
  bool has_unsigned_step = false;
  bool follows_model = false;
  for (const Json turn : request.root["contents"]) {
    request.require(!turn["role"] || turn["role"].is("user") || turn["role"].is("model"),
                    "Please use a valid role: user, model.");
    // Google's SDKs keep each chunk of a streamed answer as a turn of its own.
    const bool is_models = turn["role"].is("model");
    if (!std::exchange(follows_model, is_models) || !is_models) {
      request.require(names_of(turn, "functionResponse") == waiting, unpaired);
      if (waiting.empty() && !is_models) has_unsigned_step = false;
      waiting.clear();
    }
    bool is_first_call = waiting.empty();
    std::ranges::copy(names_of(turn, "functionCall"), std::back_inserter(waiting));
    const auto is_result = [](Json part) { return part["functionResponse"].exists(); };
    request.require(
        !is_result(turn["parts"].first()) || is_result(turn["parts"].last()) || request.quirks.prefill,
        "Requests ending with a model turn are not supported.");
    for (const Json part : turn["parts"]) {
      const Json signature = part["thoughtSignature"];
      request.require(!signature || is_accepted(signature, request.signer), "Corrupted thought signature.");
      request.require(!part["functionResponse"] || part["functionResponse"]["response"].is_object(),
                      "function_response.response must be an object.");
      if (!part["functionCall"]) continue;
      has_unsigned_step = has_unsigned_step || (is_first_call && !signature);
      is_first_call = false;
    }
  }
  request.require(waiting.empty(), unpaired);
  request.require(!has_unsigned_step || request.quirks.thinking_style != config::ThinkingStyle::level,
                  "Function call is missing a thought_signature in functionCall parts.");
}

}  // namespace

void validate_gemini(Validation& request) {
  if (const Json counted = request.root["generateContentRequest"]; counted && request.only_counts) {
    request.require(counted["model"].text().starts_with("models/"), "model is not specified");
    request.root = counted;
  }
  request.require(!request.root["contents"].empty(), "contents is not specified");
  for (const Json tool : request.root["tools"]) {
    for (const Json function : tool["functionDeclarations"]) {
      request.require_name(function["name"], 128, "Invalid function name.", ".:");
      request.require(!function["parameters"] || !function["parametersJsonSchema"],
                      "parameters and parametersJsonSchema are mutually exclusive.");
      request.require(is_in_subset(function["parameters"]),
                      "Unknown name in function_declarations.parameters.");
    }
  }
  validate_contents(request);
}

}  // namespace sluice::mock
