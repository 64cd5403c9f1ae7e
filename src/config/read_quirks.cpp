#include "readers.hpp"

namespace sluice::config {

std::optional<Thinking> read_thinking(const Node& node) {
  return node.choice<Thinking>({"off", "low", "medium", "high"});
}

QuirkChanges read_quirks(const Node& node) {
  QuirkChanges changes;
  const auto read = [&](auto field, auto value) {
    if (value) changes.set(field, std::move(*value));
  };
  Section section(node);
  read(&Quirks::output_cap_field,
       section["output_cap_field"].one_of({"max_tokens", "max_completion_tokens"}));
  read(&Quirks::key_header, section["key_header"].header_name());
  read(&Quirks::stream_usage, section["stream_usage"].boolean());
  read(&Quirks::refused_params, section["refused_params"].texts());
  read(&Quirks::forced_tool_choice, section["forced_tool_choice"].boolean());
  read(&Quirks::images, section["images"].boolean());
  read(&Quirks::json_schema, section["json_schema"].boolean());
  read(&Quirks::tools_exclude_json, section["tools_exclude_json"].boolean());
  read(&Quirks::phases, section["phases"].boolean());
  if (const auto marks = section["cache_marks"].boolean()) changes.set(&Quirks::cache_marks, marks);
  read(&Quirks::keeps_cache_marks, section["keeps_cache_marks"].boolean());
  read(&Quirks::thinking_style,
       section["thinking_style"].choice<ThinkingStyle>(
           {"usual", "none", "effort", "nested", "toggle", "budget", "adaptive", "level"}));
  read(&Quirks::reasoning_replay,
       section["reasoning_replay"].choice<ReasoningReplay>({"accepted", "required", "refused"}));
  read(&Quirks::always_thinks, section["always_thinks"].boolean());
  read(&Quirks::least_effort, read_thinking(section["least_effort"]));
  read(&Quirks::tools_exclude_thinking, section["tools_exclude_thinking"].boolean());
  read(&Quirks::reasoning_per_key, section["reasoning_per_key"].boolean());
  read(&Quirks::signed_calls, section["signed_calls"].boolean());
  read(&Quirks::binds_thinking, section["binds_thinking"].boolean());
  return changes;
}

std::vector<QuirkRule> read_quirk_rules(const Node& node) {
  std::vector<QuirkRule> rules;
  for (const Node& item : node.items()) {
    Section section(item);
    rules.push_back({.hosts = section["host"].texts_or_none(),
                     .models = section["model"].texts_or_none(),
                     .changes = read_quirks(section.required("set"))});
  }
  return rules;
}

}  // namespace sluice::config
