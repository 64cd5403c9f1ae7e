#include <algorithm>

#include "readers.hpp"

namespace sluice::config {
namespace {

std::vector<Thinking> read_efforts(const Node& node) {
  std::vector<Thinking> efforts;
  for (const Node& item : node.items_or_self()) {
    const auto effort = read_thinking(item);
    if (effort == Thinking::off) {
      item.error("leave this out; always_thinks says whether thinking can be turned off");
    } else if (effort) {
      efforts.push_back(*effort);
    }
  }
  std::ranges::sort(efforts);
  return efforts;
}

std::optional<int> read_model_version(const Node& node) {
  auto text = node.text();
  if (!text) return std::nullopt;
  std::ranges::replace(*text, '.', '-');
  const auto version = version_in(*text);
  return version ? version : node.expected("a version, such as 5.4");
}

}  // namespace

std::optional<Thinking> read_thinking(const Node& node) {
  return as_choice<Thinking>(node, {thinking_names.begin(), thinking_names.end()});
}

QuirkChanges read_quirks(const Node& node) {
  QuirkChanges changes;
  const auto read = [&](auto field, auto value) {
    if (value) changes.set(field, std::move(*value));
  };
  // For a field that is itself optional.
  const auto read_optional = [&](auto field, auto value) {
    if (value) changes.set(field, std::move(value));
  };
  Section section(node);
  read(&Quirks::output_cap_field,
       as_one_of(section["output_cap_field"], {"max_tokens", "max_completion_tokens"}));
  read(&Quirks::key_header, as_header_name(section["key_header"]));
  read(&Quirks::stream_usage, as_boolean(section["stream_usage"]));
  read(&Quirks::refused_params, section["refused_params"].texts());
  read(&Quirks::refused_fields, section["refused_fields"].texts());
  read(&Quirks::refused_headers, section["refused_headers"].texts());
  read(&Quirks::refused_betas, section["refused_betas"].texts());
  read_optional(&Quirks::allowed_betas, section["allowed_betas"].texts());
  read_optional(&Quirks::messages_params, section["messages_params"].texts());
  if (const Node renamed = section["renamed_betas"]; renamed.exists()) {
    std::vector<std::pair<std::string, std::string>> names;
    for (const Node& entry : renamed.entries()) names.emplace_back(entry.key(), entry.text().value_or(""));
    changes.set(&Quirks::renamed_betas, std::move(names));
  }
  if (const Node dialects = section["usual_dialects"]; dialects.exists())
    changes.set(&Quirks::usual_dialects, read_dialects(dialects, {}));
  read(&Quirks::converse_only, as_boolean(section["converse_only"]));
  read(&Quirks::portable_reasoning, as_boolean(section["portable_reasoning"]));
  read(&Quirks::thinking_updates, as_boolean(section["thinking_updates"]));
  read(&Quirks::forced_tool_choice, as_boolean(section["forced_tool_choice"]));
  read(&Quirks::images, as_boolean(section["images"]));
  read(&Quirks::json_schema, as_boolean(section["json_schema"]));
  read(&Quirks::tools_exclude_json, as_boolean(section["tools_exclude_json"]));
  read(&Quirks::phases, as_boolean(section["phases"]));
  read_optional(&Quirks::documents, as_boolean(section["documents"]));
  read(&Quirks::verbosity, as_boolean(section["verbosity"]));
  read(&Quirks::chat_tools, as_boolean(section["chat_tools"]));
  read(&Quirks::provider_tools, as_boolean(section["provider_tools"]));
  read(&Quirks::refused_types, section["refused_types"].texts());
  read(&Quirks::typed_schemas, as_boolean(section["typed_schemas"]));
  read(&Quirks::cumulative_arguments, as_boolean(section["cumulative_arguments"]));
  read(&Quirks::strict_history, as_boolean(section["strict_history"]));
  read(&Quirks::text_results, as_boolean(section["text_results"]));
  read(&Quirks::user_after_tool, as_boolean(section["user_after_tool"]));
  read(&Quirks::alternating_roles, as_boolean(section["alternating_roles"]));
  read(&Quirks::system_messages,
       as_choice<SystemMessages>(section["system_messages"], {"anywhere", "leading", "first"}));
  read(&Quirks::developer_role, as_boolean(section["developer_role"]));
  read(&Quirks::prefill, as_boolean(section["prefill"]));
  read(&Quirks::call_ids, as_choice<CallIdFormat>(section["call_ids"], {"any", "limited", "plain", "portable",
                                                                        "nine", "numbered"}));
  read_optional(&Quirks::json_arguments, as_boolean(section["json_arguments"]));
  read_optional(&Quirks::cache_marks, as_boolean(section["cache_marks"]));
  read(&Quirks::keeps_cache_marks, as_boolean(section["keeps_cache_marks"]));
  read(&Quirks::needs_cache_marks, as_boolean(section["needs_cache_marks"]));
  const auto lifetime = as_duration(section["cache_lifetime"], 100ms);
  read(&Quirks::cache_lifetime,
       lifetime > 24h ? section["cache_lifetime"].expected("at most 24h") : lifetime);
  read_optional(
      &Quirks::cache_refresh,
      as_choice<CacheRefresh>(section["cache_refresh"], {"none", "no_output", "one_token", "prewarm"}));
  read(&Quirks::cache_key, as_boolean(section["cache_key"]));
  read(&Quirks::thinking_style,
       as_choice<ThinkingStyle>(section["thinking_style"], {"usual", "none", "effort", "nested", "toggle",
                                                            "budget", "adaptive", "level"}));
  read(&Quirks::reasoning_replay,
       as_choice<ReasoningReplay>(section["reasoning_replay"], {"accepted", "required", "refused"}));
  read(&Quirks::always_thinks, as_boolean(section["always_thinks"]));
  read(&Quirks::takes_budget, as_boolean(section["takes_budget"]));
  if (const Node efforts = section["efforts"]; efforts.exists())
    changes.set(&Quirks::efforts, std::optional(read_efforts(efforts)));
  read(&Quirks::empty_reasoning, as_boolean(section["empty_reasoning"]));
  read(&Quirks::least_effort, read_thinking(section["least_effort"]));
  read(&Quirks::tools_exclude_thinking, as_boolean(section["tools_exclude_thinking"]));
  read(&Quirks::reasoning_per_key, as_boolean(section["reasoning_per_key"]));
  read(&Quirks::signed_calls, as_boolean(section["signed_calls"]));
  read(&Quirks::binds_thinking, as_boolean(section["binds_thinking"]));
  for (const auto& [key, field] : {std::pair{"images", &Presumed::images},
                                   {"documents", &Presumed::documents},
                                   {"json_schema", &Presumed::json_schema},
                                   {"tools_exclude_json", &Presumed::tools_exclude_json},
                                   {"reasoning_replay", &Presumed::reasoning_replay},
                                   {"thinking_style", &Presumed::thinking_style},
                                   {"refused_types", &Presumed::refused_types}}) {
    if (section[key].exists()) changes.track(field);
  }
  return changes;
}

RuleMatch read_rule_match(Section& section) {
  return {.hosts = section["host"].texts_or_none(),
          .presets = section["preset"].texts_or_none(),
          .clouds = section["cloud"].texts_or_none(),
          .regions = section["region"].texts_or_none(),
          .bedrock_apis = section["bedrock_api"].texts_or_none(),
          .ids = section["id"].texts_or_none(),
          .models = section["model"].texts_or_none(),
          .since = read_model_version(section["since"]),
          .before = read_model_version(section["before"])};
}

std::vector<QuirkRule> read_quirk_rules(const Node& node) {
  std::vector<QuirkRule> rules;
  for (const Node& item : node.items()) {
    Section section(item);
    rules.push_back({read_rule_match(section), read_quirks(section.required("set"))});
  }
  return rules;
}

}  // namespace sluice::config
