#include <algorithm>
#include <array>

#include "../cache_marks.hpp"
#include "../fit/tools.hpp"
#include "../request_splice.hpp"
#include "../thinking.hpp"
#include "effort_splice.hpp"
#include "messages.hpp"
#include "sluice/core/text.hpp"

namespace sluice::dialect::messages {
namespace {

using config::ThinkingStyle;
using wire::Json;

constexpr std::array<std::string_view, 3> sampling_params{"temperature", "top_p", "top_k"};

bool is_thinking(Json block) {
  const Json type = block["type"];
  return type.is("thinking") || type.is("redacted_thinking");
}

Json first_of_type(Json content, std::string_view type) {
  const auto found = std::ranges::find_if(content, [&](Json block) { return block["type"].is(type); });
  return found == content.end() ? Json{} : *found;
}

// Puts back the thinking blocks that the target issued, and takes out those of other providers.
class HistoryRepair {
 public:
  HistoryRepair(RequestBuild& build, RequestSplice& splice) : build_(&build), splice_(&splice.inner()) {
    for (const Json message : build.request.conversation) {
      if (!repair(message)) splice.remove_message(message);
    }
  }

  std::span<const Json> system_messages() const { return system_messages_; }
  bool restored_any() const { return restored_any_; }
  // False inside a tool loop whose first step has no thinking.
  bool allows_budget() const { return turn_opened_with_thinking_.value_or(true); }

 private:
  // False if nothing is left of the message.
  bool repair(Json message) {
    const Json content = message["content"];
    if (const Json role = message["role"]; !role.is("assistant")) {
      if (role.is("system")) system_messages_.push_back(message);
      if (role.is("user") && !first_of_type(content, "tool_result")) turn_opened_with_thinking_.reset();
      return true;
    }
    const auto is_foreign = [this](Json block) {
      return is_thinking(block) &&
             (build_->refuses_reasoning() ||
              build_->reasoning_restore.find(block["signature"].or_else(block["data"]).escaped()).foreign);
    };
    if (std::ranges::any_of(content, is_foreign)) {
      build_->drop("reasoning_state");
      if (std::ranges::all_of(content, is_foreign)) return false;
      splice_->remove_if(content, is_foreign);
    }
    const bool has_thinking =
        std::ranges::any_of(content, [&](Json block) { return is_thinking(block) && !is_foreign(block); }) ||
        restore(content);
    if (!turn_opened_with_thinking_) turn_opened_with_thinking_ = has_thinking;
    return true;
  }

  bool restore(Json content) {
    if (!takes_reasoning_back(build_->quirks())) return false;
    const auto own =
        build_->reasoning_restore.find_call(first_of_type(content, "tool_use")["id"].escaped()).own;
    if (!own || own->state.blocks.empty() || !content.is_array()) return false;
    splice_->prepend(content, own->state.blocks);
    restored_any_ = true;
    return true;
  }

  RequestBuild* build_;
  wire::Splice* splice_;
  std::vector<Json> system_messages_;
  bool restored_any_ = false;
  std::optional<bool> turn_opened_with_thinking_;
};

// The client's own `thinking`, with any budget below the cap.
ThinkingControl fitted_thinking(Json asked, bool budget_allowed, RequestBuild& build) {
  const auto budget = asked["budget_tokens"].integer();
  std::string thinking(asked.raw());
  if (!budget || !asked["type"].is("enabled")) return {thinking, {}, asked && !asked["type"].is("disabled")};
  // With interleaved thinking, a client may rightly set a budget above its own cap.
  const bool cap_is_clients = build.cap == build.request.summary.output_cap;
  const auto fitting = cap_is_clients ? budget : budget_below(*budget, build.cap);
  if (!budget_allowed || !fitting) {
    build.drop("thinking");
    return {};
  }
  const std::string_view number = asked["budget_tokens"].raw();
  thinking.replace(static_cast<std::size_t>(number.data() - asked.raw().data()), number.size(),
                   std::to_string(*fitting));
  return {thinking, {}, true};
}

// Whether the client's `thinking` is of a type that the model is known to refuse.
bool is_other_style(Json type, const config::Quirks& quirks) {
  if (!type) return false;
  if (quirks.thinking_style == ThinkingStyle::none) return true;
  if (type.is("disabled")) return quirks.always_thinks;
  if (type.is("enabled")) return quirks.thinking_style == ThinkingStyle::adaptive && !quirks.takes_budget;
  return quirks.thinking_style == ThinkingStyle::budget;
}

// Returns whether the model will think.
bool set_thinking(const HistoryRepair& history, RequestBuild& build, RequestSplice& splice) {
  const Json root = build.request.root();
  const Json asked = root["thinking"];
  const bool forced = splice_tool_choice(build, splice);
  auto wanted = build.route_thinking();
  const bool is_restyled = !wanted && is_other_style(asked["type"], build.quirks());
  if (is_restyled) wanted = asked_thinking(root);
  ThinkingControl control = wanted ? thinking_control(*wanted, history.allows_budget() && !forced, build)
                                   : fitted_thinking(asked, history.allows_budget(), build);
  if (is_restyled && control.is_on) {
    if (wanted == Thinking::off) build.drop("thinking");
    // Both styles take these two values.
    if (const Json display = asked["display"]; display.is("summarized") || display.is("omitted")) {
      control.thinking.insert(control.thinking.size() - 1, R"(,"display":)" + std::string(display.raw()));
    }
  }
  if (!build.quirks().thinking_updates && contains(control.thinking, R"("updates")")) {
    replace_all(control.thinking, R"("updates")", R"("summarized")");
    build.drop("thinking.display");
  }
  if (history.restored_any()) allow_prefix_mismatch(control.thinking, build);
  // An effort that the client set beside a budget says more than one that is derived from the budget.
  if (is_restyled && wanted != Thinking::off && current_effort(root)) control.effort = {};
  splice_efforts(control.effort, history.system_messages(), build, splice);
  if (control.thinking == root["thinking"].raw()) return control.is_on;

  if (control.thinking.empty()) {
    splice.remove("thinking");
  } else {
    splice.set("thinking", control.thinking);
  }
  if (!control.is_on) {
    // An edit that clears thinking is refused when there is none.
    splice.inner().remove_if(root["context_management"]["edits"], [](Json edit) {
      return edit["type"].escaped().bytes.starts_with("clear_thinking");
    });
  } else if (wanted) {
    for (const std::string_view param : sampling_params) splice.drop(param);
  }
  return control.is_on;
}

// Keeps a route from adding a sampling value that would be refused beside what the client sent.
void guard_sampling(bool thinks, const RequestBuild& build, RequestSplice& splice) {
  const Json root = build.request.root();
  const bool takes_none = thinks || build.client_headers.get("anthropic-version") >= "2026-10-21";
  for (const std::string_view param : sampling_params) {
    const bool excluded = param != "top_k" && root[param == "top_p" ? "temperature" : "top_p"];
    if (!root[param].exists() && (takes_none || excluded)) splice.remove(param);
  }
}

}  // namespace

wire::Rope splice(RequestBuild& build) {
  RequestSplice splice(build);
  if (build.cap && build.request.root()["max_tokens"].integer() != build.cap) {
    splice.set("max_tokens", std::to_string(*build.cap));
  }
  const HistoryRepair history(build, splice);
  const bool thinks = set_thinking(history, build, splice);
  guard_sampling(thinks, build, splice);
  build.has_added_marks = build.adds_cache_marks() && add_cache_marks(build.request, splice.inner());
  return splice.apply();
}

}  // namespace sluice::dialect::messages
