#include "sluice/mock/script.hpp"

#include "sluice/config/yaml.hpp"
#include "sluice/core/escape.hpp"

namespace sluice::mock {
namespace {

using config::Node;
using config::Section;

constexpr std::int64_t largest_count = 10'000'000;

void read_answer(Section& section, Rule& rule) {
  rule.text = section["text"].text();
  rule.reasoning = section["reasoning"].text().value_or("");
  rule.repeat = section["repeat"].integer(1, largest_count).value_or(1);
  for (const Node& item : section["calls"].items_or_self()) {
    Section call(item);
    const auto input = call["input"].text();
    const std::string arguments = call["arguments"].exists() ? call["arguments"].json() : "{}";
    rule.calls.push_back({.name = call.required("name").text().value_or(""),
                          .arguments = input ? R"({"input":)" + quote(*input) + '}' : arguments,
                          .space = call["namespace"].text().value_or(""),
                          .takes_text = input.has_value()});
  }
  rule.input_tokens = section["input_tokens"].integer(0, most_tokens);
  rule.output_tokens = section["output_tokens"].integer(0, most_tokens);
  rule.pace = section["pace"].duration(0s).value_or(0s);
  rule.break_after = section["break_after"].integer(0, largest_count);
  rule.break_with = section["break_with"]
                        .choice<Rule::Break>({"reset", "end", "error", "silence"})
                        .value_or(rule.break_with);
}

void read_cache(Section& section, Rule& rule) {
  CacheTerms& terms = rule.cache.emplace();
  terms.minimum = section["cache_minimum"].integer(0, most_tokens).value_or(terms.minimum);
  terms.lifetime = section["cache_lifetime"].duration(0s).value_or(terms.lifetime);
  terms.long_lifetime = section["cache_lifetime_1h"].duration(0s).value_or(terms.long_lifetime);
  if (!section["cache"].boolean().value_or(true) || rule.input_tokens) rule.cache.reset();
}

Rule read_rule(const Node& node) {
  Section section(node);
  Rule rule{.models = section["model"].texts_or_none(),
            .contains = section["contains"].texts_or_none(),
            .lacks = section["lacks"].texts_or_none(),
            .times = section["times"].integer(1, largest_count),
            .delay = section["delay"].duration(0s).value_or(0s),
            .status = static_cast<int>(section["status"].integer(200, 599).value_or(200)),
            .retry_after = section["retry_after"].duration(0s)};
  rule.message = section["message"].text().value_or(rule.message);
  read_answer(section, rule);
  read_cache(section, rule);
  return rule;
}

}  // namespace

Result<Script, config::ConfigErrors> load_script(const std::filesystem::path& file,
                                                 const config::Environment& environment) {
  const auto text = config::read_small_file(file);
  if (!text) return config::ConfigErrors{file.string() + ": cannot read the script: " + text.error().reason};
  config::Document document(file, {.environment = environment});
  Script script;
  for (const Node& item : document.parse(*text).items()) script.push_back(read_rule(item));
  if (auto mistakes = document.mistakes(); !mistakes.empty()) return mistakes;
  return script;
}

}  // namespace sluice::mock
