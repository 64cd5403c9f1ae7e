#include <algorithm>
#include <ranges>

#include "readers.hpp"
#include "sluice/core/escape.hpp"
#include "sluice/core/text.hpp"

namespace sluice::config {
namespace {

Marker read_marker(const Node& node) {
  Section section(node);
  Marker marker{.header = as_header_name(section["header"]).value_or("")};
  for (const Node& place : section["in"].items_or_self()) {
    if (const auto found = as_choice<TextPlace>(place, {"system", "user", "last_user", "tool_path"})) {
      marker.places.push_back(*found);
    }
  }
  if (section["header"].exists() == section["in"].exists()) node.error("give either header or in");
  const auto on_the_wire = [&](const std::string& text) {
    return marker.header.empty() ? escape(text) : text;
  };
  marker.captures = section["after"].exists();
  if (marker.captures && section["contains"].exists()) node.error("give either contains or after");
  marker.starts = on_the_wire(section["starts"].text().value_or(""));
  marker.contains = on_the_wire(section["after"].text().value_or(section["contains"].text().value_or("")));
  marker.until = on_the_wire(section["until"].text().value_or("\n"));
  marker.mode = section["mode"].text().value_or("");
  return marker;
}

// A user's markers go before the built-in ones of the same agent.
void prepend_markers(const Node& node, std::vector<Marker>& markers) {
  auto position = markers.begin();
  for (const Node& item : node.items()) position = markers.insert(position, read_marker(item)) + 1;
}

void add_field_markers(const Node& node, std::vector<FieldMarker>& markers) {
  auto position = markers.begin();
  for (const Node& item : node.items()) {
    Section section(item);
    FieldMarker marker{.header = as_header_name(section["header"]).value_or(""),
                       .parts = section["parts"].texts_or_none(),
                       .takes_key = as_boolean(section["key"]).value_or(false)};
    const std::string field = section.required("field").text().value_or("");
    for (const std::string_view step : split_list(field, '.')) marker.path.emplace_back(step);
    position = markers.insert(position, std::move(marker)) + 1;
  }
}

void add_patterns(const Node& node, std::vector<Signals::Pattern>& patterns) {
  for (const Node& item : node.items_or_self()) {
    const std::string text = item.text().value_or("");
    if (text.find_first_not_of('*') == std::string::npos) item.expected("some text to look for");
    Signals::Pattern& parts = patterns.emplace_back();
    for (const auto part : std::views::split(text, '*')) parts.push_back(escape({part.begin(), part.end()}));
  }
}

void add_signals(const Node& node, Signals& signals) {
  Section section(node);
  std::ranges::move(section["edit_tools"].texts_or_none(), std::back_inserter(signals.edit_tools));
  std::ranges::move(section["shell_tools"].texts_or_none(), std::back_inserter(signals.shell_tools));
  add_patterns(section["edit_commands"], signals.edit_commands);
  add_patterns(section["scratch_commands"], signals.scratch_commands);
  add_patterns(section["errors"], signals.errors);
  add_patterns(section["command_errors"], signals.command_errors);
  for (const std::string& words : section["exit_codes"].texts_or_none())
    signals.exit_codes.push_back(escape(words));
}

void read_agent(const Node& node, Agent& agent) {
  Section section(node);
  prepend_markers(agent.when.empty() ? section.required("when") : section["when"], agent.when);
  prepend_markers(section["modes"], agent.modes);
  prepend_markers(section["switches"], agent.switches);
  prepend_markers(section["workspace"], agent.workspace);
  prepend_markers(section["workspace_hint"], agent.workspace_hint);
  agent.default_mode = section["default_mode"].text().value_or(agent.default_mode);
  agent.conversation_headers = section["conversation_headers"].texts().value_or(agent.conversation_headers);
  agent.preambles = section["preambles"].texts().value_or(agent.preambles);
  agent.parent_headers = section["parent_headers"].texts().value_or(agent.parent_headers);
  add_field_markers(section["repositories"], agent.repositories);
  add_field_markers(section["directories"], agent.directories);
  add_signals(section["signals"], agent.signals);
}

}  // namespace

void read_recognition(const Node& node, Recognition& recognition) {
  Section section(node);
  auto& agents = recognition.agents;
  std::ptrdiff_t added = 0;
  for (const Node& entry : section["agents"].entries()) {
    auto agent = std::ranges::find(agents, entry.key(), &Agent::name);
    if (agent == agents.end()) agent = agents.insert(agents.begin() + added++, {.name = entry.key()});
    read_agent(entry, *agent);
  }
  add_signals(section["signals"], recognition.signals);
  for (const Node& entry : section["tasks"].entries()) {
    recognition.task_of_mode[entry.key()] = entry.text().value_or("");
  }
  for (const Node& entry : section["persona_aliases"].entries()) {
    recognition.persona_aliases[entry.key()] = entry.text().value_or("");
  }
  for (const Node& item : section["model_selectors"].items_or_self()) {
    const auto selector = item.text();
    if (!selector) continue;
    if (selector->empty() || is_glob(selector->substr(0, 1))) {
      item.expected(R"(a selector that begins with a fixed character, such as ":fast" or "[*]")");
    } else {
      recognition.model_selectors.push_back(*selector);
    }
  }
}

}  // namespace sluice::config
