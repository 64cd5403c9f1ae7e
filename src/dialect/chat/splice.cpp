#include "../cache_marks.hpp"
#include "../request_splice.hpp"
#include "../thinking.hpp"
#include "chat.hpp"

namespace sluice::dialect::chat {
namespace {

using config::ReasoningReplay;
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

void set_thinking(RequestBuild& build, RequestSplice& splice) {
  const Json root = build.request.root();
  auto control = thinking_control(build.route_thinking(), !root["tools"].empty(), build);
  if (!control) return;
  const Json asked = root["reasoning_effort"];
  if (!build.route_thinking() && asked && asked.raw() != control->json) build.drop("reasoning_effort");
  for (const std::string_view other : {"reasoning_effort", "reasoning", "thinking"}) {
    if (other != control->name) splice.remove(other);
  }
  splice.set(control->name, std::move(control->json));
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
void repair_reasoning(Json message, bool needs_reasoning, RequestBuild& build, wire::Splice& splice) {
  Json calls;
  Json text;
  for (const Json member : message) {
    if (member.key_is("tool_calls")) calls = member;
    if (member.key_is("reasoning_content")) text = member.or_else(text);
    if (member.key_is("reasoning")) text = text.or_else(member);
  }
  Provenance provenance = build.reasoning_restore.find(calls.first()["id"].escaped());
  if (!provenance.is_known() && text) provenance = build.reasoning_restore.find(text.escaped());
  repair_signatures(calls, provenance, build, splice);

  const bool unwanted = provenance.foreign || build.quirks().reasoning_replay == ReasoningReplay::refused;
  if (unwanted) {
    splice.remove_if(message, [&](Json member) {
      const bool is_text = member.key_is("reasoning_content");
      if (!is_text && !member.key_is("reasoning") && !member.key_is("reasoning_details")) return false;
      build.drop("reasoning_state");
      return !(is_text && needs_reasoning);
    });
  }
  auto own = provenance.own ? reasoning_member(provenance.own->state, build.quirks()) : std::nullopt;
  if (own && message[own->name].empty() && message[own->name].escaped().empty()) {
    splice.set(message, own->name, std::move(own->json));
  }
  const bool has_text = own && own->name == "reasoning_content";
  if (needs_reasoning && !has_text && (unwanted || !message["reasoning_content"])) {
    splice.set(message, "reasoning_content", "\"\"");
    if (!calls.empty()) build.drop("reasoning_state");
  }
}

void repair_history(RequestBuild& build, wire::Splice& splice) {
  const config::Quirks& quirks = build.quirks();
  const bool takes_any = quirks.reasoning_replay == ReasoningReplay::accepted && !quirks.signed_calls;
  if (takes_any && !build.reasoning_restore.knows_any()) return;
  const bool needs_reasoning =
      quirks.reasoning_replay == ReasoningReplay::required && !build.request.root()["tools"].empty();
  for (const Json message : build.request.conversation) {
    if (message["role"].is("assistant")) repair_reasoning(message, needs_reasoning, build, splice);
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
    set_thinking(build, splice);
    repair_history(build, splice.inner());
  }
  if (build.adds_cache_marks(Dialect::openai)) add_cache_marks(request, splice.inner());
  return splice.apply();
}

}  // namespace sluice::dialect::chat
