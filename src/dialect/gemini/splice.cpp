#include <algorithm>

#include "../fit/turn_order.hpp"
#include "../request_splice.hpp"
#include "../thinking.hpp"
#include "gemini.hpp"
#include "open_calls.hpp"
#include "sluice/core/text.hpp"

namespace sluice::dialect::gemini {
namespace {

using config::ThinkingStyle;
using wire::Json;

constexpr std::string_view generation = "generationConfig";

// A route's params and a model's refused params have Chat's names.
void set_sampling(RequestBuild& build, RequestSplice& splice) {
  const Json config = build.request.root()[generation];
  for (const auto& [name, field] : sampling_fields) {
    if (!config[field] || (!build.refuses(name) && !build.refuses(field))) continue;
    splice.remove_inside(generation, field);
    build.drop(name);
  }
  for (const config::Param& param : build.route_params()) {
    const std::string_view name = param.name == "stop_sequences" ? std::string_view("stop") : param.name;
    const auto* known =
        std::ranges::find(sampling_fields, name, [](const auto& names) { return names.first; });
    if (known == sampling_fields.end() && name != "reasoning_effort" && name != "parallel_tool_calls")
      continue;
    splice.remove(param.name);
    if (name.ends_with("_penalty") || name == "parallel_tool_calls") {
      build.drop(name);
    } else if (known != sampling_fields.end() && !config[known->second].exists() && !build.refuses(name)) {
      const bool needs_list = name == "stop" && param.json.starts_with('"');
      splice.set_inside(generation, known->second, needs_list ? '[' + param.json + ']' : param.json);
    }
  }
}

// Whether the model is known to refuse the client's own thinkingConfig.
bool refuses_own_thinking(Json own, Thinking asked, RequestBuild& build) {
  const config::Quirks& quirks = build.quirks();
  if (quirks.thinking_style == ThinkingStyle::none) return true;
  if (asked == Thinking::off) return quirks.always_thinks;
  if (!own["thinkingLevel"]) return false;
  return quirks.thinking_style == ThinkingStyle::budget || fitted_level(asked, build) != asked;
}

void set_thinking(RequestBuild& build, RequestSplice& splice) {
  const Json own = build.request.root()[generation]["thinkingConfig"];
  const auto asked = asked_thinking(build.request.root());
  auto wanted = build.route_thinking();
  if (!wanted && !asked) wanted = effort_of_route(build);
  if (!wanted && asked && refuses_own_thinking(own, *asked, build)) wanted = asked;
  if (!wanted) {
    // Thinking counts toward the cap, so a cap that Sluice lowered must leave room for an answer.
    const Json budget = own["thinkingBudget"];
    const auto fitting = budget_below(budget.integer().value_or(0), build.cap);
    if (budget && fitting && build.cap != build.request.summary.output_cap)
      splice.inner().replace(budget, std::to_string(*fitting));
  } else if (std::string config = thinking_config(*wanted, build); config.empty()) {
    splice.remove_inside(generation, "thinkingConfig");
  } else {
    splice.set_inside(generation, "thinkingConfig", std::move(config));
  }
}

// Gemini refuses another issuer's signature, and a step whose first call has none.
void repair_signature(Json part, bool is_first_call, RequestBuild& build, wire::Splice& splice) {
  const Json signature = part["thoughtSignature"];
  const bool is_signed = signature && signature.escaped().bytes != unsigned_call.bytes;
  if (is_signed ? !build.reasoning_restore.find(signature.escaped()).foreign : !is_first_call) return;
  if (is_signed) build.drop("reasoning_state");
  if (!is_first_call) {
    splice.remove_if(part, [](Json member) { return member.key_is("thoughtSignature"); });
    return;
  }
  const auto own = build.reasoning_restore.find_call(id_of_call(part["functionCall"]).escaped()).own;
  const bool is_kept = own && !own->state.signature.empty();
  splice.set(part, "thoughtSignature",
             '"' + std::string(is_kept ? own->state.signature : unsigned_call.bytes) + '"');
}

bool is_foreign_call(Json part, const ReasoningRestore& reasoning) {
  return reasoning.find_call(id_of_call(part["functionCall"]).escaped()).foreign ||
         reasoning.find(part["thoughtSignature"].escaped()).foreign;
}

// An answer may span several turns. Another issuer's thought is blanked, since removing it could leave a turn
// with no part.
void repair_reasoning(RequestBuild& build, wire::Splice& splice) {
  bool answer_has_call = false;
  std::vector<Json> thoughts;
  for (const Json turn : build.request.conversation) {
    if (!turn["role"].is("model")) {
      answer_has_call = false;
      thoughts.clear();
      continue;
    }
    for (const Json part : turn["parts"]) {
      if (is_thought(part)) thoughts.push_back(part);
      const bool is_first_call = part["functionCall"] && !std::exchange(answer_has_call, true);
      repair_signature(part, is_first_call, build, splice);
      if (!is_first_call || !is_foreign_call(part, build.reasoning_restore)) continue;
      for (const Json thought : thoughts) splice.replace(thought, R"({"text":""})");
      if (!thoughts.empty()) build.drop("reasoning_state");
    }
  }
}

// Outside Vertex, a count of anything but `contents` must come in a wrapper that names the model.
void wrap_for_counting(const RequestBuild& build, RequestSplice& splice) {
  const config::Model& model = build.target.model;
  const bool has_prefix = model.upstream_name.starts_with("models/");
  splice.set("model", quote((has_prefix ? "" : "models/") + model.upstream_name));
  splice.inner().wrap(build.request.root(), R"({"generateContentRequest":)", "}");
}

}  // namespace

bool needs_translation(const Request& request, const config::Quirks& quirks) {
  if (request.summary.endpoint.operation != Operation::converse) return false;
  const Json root = request.root();
  const auto& presumed = quirks.presumed;
  const bool refuses_files =
      (!quirks.images && !presumed.images) || (quirks.documents == false && !presumed.documents);
  const bool refuses_json = (!quirks.json_schema && !presumed.json_schema) ||
                            (quirks.tools_exclude_json && !presumed.tools_exclude_json && root["tools"]);
  return quirks.strict_history || quirks.text_results || TurnOrder(quirks).has_rules() ||
         (refuses_files && request.weights.at(static_cast<std::size_t>(ContextPart::attachments)) > 0) ||
         (refuses_json && asks_for_json(root)) || (!quirks.forced_tool_choice && forces_a_call(root)) ||
         (!quirks.provider_tools && !first_provider_tool(root).empty()) ||
         (!quirks.prefill && request.conversation.last()["role"].is("model"));
}

wire::Rope splice(RequestBuild& build) {
  const RequestSummary& summary = build.request.summary;
  RequestSplice splice(build);
  if (summary.endpoint.operation == Operation::count_tokens && !build.target.model.provider->hosting) {
    wrap_for_counting(build, splice);
  } else {
    splice.remove("model");
  }
  if (build.cap && build.cap != summary.output_cap)
    splice.set_inside(generation, "maxOutputTokens", std::to_string(*build.cap));
  for (const std::string& param : build.quirks().refused_params) {
    if (const Json member = build.request.root()[camel_case(param)]) splice.drop(member.key().bytes);
  }
  set_sampling(build, splice);
  set_thinking(build, splice);
  repair_reasoning(build, splice.inner());
  return splice.apply();
}

}  // namespace sluice::dialect::gemini
