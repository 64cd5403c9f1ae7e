#include "readers.hpp"

namespace sluice::config {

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
