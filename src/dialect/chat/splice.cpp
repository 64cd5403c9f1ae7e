#include <algorithm>

#include "../cache_marks.hpp"
#include "../fit/tools.hpp"
#include "../request_splice.hpp"
#include "../thinking.hpp"
#include "chat.hpp"

namespace sluice::dialect::chat {
namespace {

using config::ReasoningReplay;
using config::ThinkingStyle;
using wire::Json;

void set_cap(RequestBuild& build, RequestSplice& splice) {
  if (!build.cap) return;
  const Json root = build.request.root();
  const std::string_view name = cap_field(build);
  const std::string_view other = name == "max_tokens" ? "max_completion_tokens" : "max_tokens";
  if (root[other]) splice.remove(other);
  if (root[name].integer() != build.cap) splice.set(name, std::to_string(*build.cap));
  // Relays take a budget in either form.
  for (const std::string_view control : {"thinking", "reasoning"}) {
    const Json budget = root[control]["budget_tokens"].or_else(root[control]["max_tokens"]);
    if (!budget.integer()) continue;
    if (const auto fitting = budget_below(*budget.integer(), build.cap)) {
      splice.inner().replace(budget, std::to_string(*fitting));
    } else {
      splice.drop(control);
    }
  }
}

// Whether the client used a control that the model is known to lack.
bool has_other_control(Json root, const config::Quirks& quirks) {
  const Json effort = root["reasoning_effort"];
  const Json type = root["thinking"]["type"];
  if (quirks.always_thinks && (type.is("disabled") || root["reasoning"]["enabled"].is_false())) return true;
  if (quirks.thinking_style == ThinkingStyle::effort) return type || root["reasoning"];
  if (quirks.thinking_style == ThinkingStyle::nested) return type || effort;
  if (quirks.thinking_style != ThinkingStyle::toggle) return false;
  return root["reasoning"] || type.is("adaptive") ||
         (effort && (effort.is("none") || !lists_efforts(quirks)));
}

// Keeps the client's controls, with values that the model takes.
void fit_own_controls(Thinking asked, RequestBuild& build, RequestSplice& splice) {
  const Json root = build.request.root();
  const config::Quirks& quirks = build.quirks();
  splice_effort(root["reasoning_effort"], build, splice.inner());
  splice_effort(root["reasoning"]["effort"], build, splice.inner());
  // A relay hands this member to Anthropic as it is.
  const Json type = root["thinking"]["type"];
  if (type.is("enabled") && quirks.thinking_style == ThinkingStyle::adaptive && !quirks.takes_budget) {
    splice.set("thinking", R"({"type":"adaptive"})");
  } else if (type.is("adaptive") && quirks.thinking_style == ThinkingStyle::budget) {
    if (const auto budget = budget_below(fitted_budget(std::max(asked, Thinking::low), build), build.cap)) {
      splice.set("thinking", R"({"type":"enabled","budget_tokens":)" + std::to_string(*budget) + '}');
    } else {
      splice.drop("thinking");
    }
  }
}

// Returns the level that is asked of the model, if any is.
std::optional<Thinking> set_thinking(RequestBuild& build, RequestSplice& splice) {
  const Json root = build.request.root();
  const config::Quirks& quirks = build.quirks();
  const bool has_tools = !root["tools"].empty();
  const bool takes_none = excludes_thinking(quirks, has_tools) ||
                          (!takes_effort(quirks) && quirks.thinking_style != ThinkingStyle::toggle);
  auto wanted = build.route_thinking();
  const bool is_clients_lost = !wanted && takes_none;
  if (!wanted && !takes_none) {
    wanted = asked_thinking(root);
    if (!wanted) return wanted;
    if (!has_other_control(root, quirks)) {
      fit_own_controls(*wanted, build, splice);
      return wanted;
    }
  }
  const auto controls = thinking_controls(wanted, has_tools, build);
  for (const std::string_view name : {"reasoning_effort", "reasoning", "thinking"}) {
    const auto control = std::ranges::find(controls, name, &config::Param::name);
    const bool is_sent = control != controls.end();
    if (is_clients_lost && root[name] && (!is_sent || root[name].raw() != control->json)) build.drop(name);
    if (is_sent) {
      splice.set(name, control->json);
    } else {
      splice.remove(name);
    }
  }
  return wanted;
}

void repair_signatures(Json calls, const Provenance& provenance, RequestBuild& build, wire::Splice& splice) {
  const Json first = calls.first();
  if (!first.is_object() || (first["extra_content"] && !provenance.foreign)) return;
  if (auto signature = call_signature(provenance, build.quirks())) {
    splice.set(first, "extra_content", std::move(*signature));
  } else if (first["extra_content"]) {
    splice.remove_if(first, [](Json member) { return member.key_is("extra_content"); });
    build.drop("reasoning_state");
  }
}

// Restores the reasoning that the target issued with this message, and removes another provider's.
void repair_reasoning(Json message, bool is_required, RequestBuild& build, wire::Splice& splice) {
  Json calls;
  Json text;
  for (const Json member : message) {
    if (member.key_is("tool_calls")) calls = member;
    if (member.key_is("reasoning_content")) text = member.or_else(text);
    if (member.key_is("reasoning")) text = text.or_else(member);
  }
  Provenance provenance = build.reasoning_restore.find_call(calls.first()["id"].escaped());
  if (!provenance.is_known() && text) provenance = build.reasoning_restore.find(text.escaped());
  repair_signatures(calls, provenance, build, splice);

  const bool unwanted = provenance.foreign || build.refuses_reasoning();
  if (unwanted) {
    splice.remove_if(message, [&](Json member) {
      const bool is_text = member.key_is("reasoning_content");
      if (!is_text && !member.key_is("reasoning") && !member.key_is("reasoning_details")) return false;
      build.drop("reasoning_state");
      return !(is_text && is_required);
    });
  }
  auto own = provenance.own ? reasoning_member(provenance.own->state, build.quirks()) : std::nullopt;
  if (own && message[own->name].empty() && message[own->name].escaped().empty()) {
    splice.set(message, own->name, std::move(own->json));
  }
  const bool has_text = own && own->name == "reasoning_content";
  const Json sent = message["reasoning_content"];
  const bool is_missing = !sent || (!build.quirks().empty_reasoning && sent.escaped().empty());
  if (is_required && !has_text && (unwanted || is_missing)) {
    splice.set(message, "reasoning_content", quote(lost_reasoning(build.quirks()).bytes));
    if (!calls.empty()) build.drop("reasoning_state");
  }
}

void repair_history(RequestBuild& build, wire::Splice& splice) {
  const config::Quirks& quirks = build.quirks();
  const bool takes_any = quirks.reasoning_replay == ReasoningReplay::accepted && !quirks.signed_calls;
  if (takes_any && !build.reasoning_restore.knows_any()) return;
  const bool is_required = needs_reasoning(quirks, !build.request.root()["tools"].empty());
  for (const Json message : build.request.conversation) {
    if (message["role"].is("assistant")) repair_reasoning(message, is_required, build, splice);
  }
}

}  // namespace

wire::Rope splice(RequestBuild& build) {
  const Request& request = build.request;
  RequestSplice splice(build);
  set_cap(build, splice);
  if (!build.quirks().stream_usage) {
    splice.remove("stream_options");
  } else if (request.summary.stream) {
    splice.set_inside("stream_options", "include_usage", "true");
  }
  if (request.summary.endpoint.operation == Operation::converse) {
    const config::Quirks& quirks = build.quirks();
    const bool is_off = set_thinking(build, splice) == Thinking::off && !quirks.always_thinks;
    // Models with a toggle refuse a forced tool only while they think.
    if (!is_off || quirks.thinking_style != ThinkingStyle::toggle) splice_tool_choice(build, splice);
    if (!quirks.verbosity || quirks.thinking_style == ThinkingStyle::none) splice.drop("verbosity");
    repair_history(build, splice.inner());
  }
  build.has_added_marks = build.adds_cache_marks() && add_cache_marks(request, splice.inner());
  return splice.apply();
}

}  // namespace sluice::dialect::chat
