#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace sluice::config {

enum class TextPlace : std::uint8_t { system, user, last_user, tool_path };

// Something to look for in a request; config/agents.yaml describes the fields. For a marker in the
// body, the texts are JSON-escaped, as they will be on the wire.
struct Marker {
  std::string header;
  std::vector<TextPlace> places;
  std::string starts;
  std::string contains;
  bool captures = false;  // the text between `contains` and `until` is its value
  std::string until;
  std::string mode;
};

// Values in the request's JSON, or in a header that holds JSON.
struct FieldMarker {
  std::string header;              // empty for the body
  std::vector<std::string> path;   // "*" is each member or element
  std::vector<std::string> parts;  // of an object there: the members that make the value, with "/" between
  bool takes_key = false;          // the member's name is the value
};

// What tool calls and their results say about a conversation's stage; config/agents.yaml describes the
// fields.
struct Signals {
  // The texts between its asterisks, JSON-escaped. The first must open the text, and may be empty.
  using Pattern = std::vector<std::string>;

  std::vector<std::string> edit_tools;
  std::vector<std::string> shell_tools;
  std::vector<Pattern> edit_commands;
  std::vector<Pattern> scratch_commands;
  std::vector<Pattern> errors;
  std::vector<Pattern> command_errors;
  std::vector<std::string> exit_codes;
};

struct Agent {
  std::string name;
  std::vector<Marker> when;
  std::vector<Marker> modes;
  std::vector<Marker> switches;
  std::string default_mode;
  std::vector<Marker> workspace;
  std::vector<Marker> workspace_hint;
  std::vector<std::string> conversation_headers;
  std::vector<std::string> parent_headers;
  std::vector<std::string> preambles;  // how the texts begin that it puts before the user's first words
  std::vector<FieldMarker> repositories;
  std::vector<FieldMarker> directories;
  Signals signals;  // beside those of every agent
};

struct Recognition {
  std::vector<Agent> agents;
  Signals signals;
  std::map<std::string, std::string, std::less<>> task_of_mode;
  std::map<std::string, std::string, std::less<>> persona_aliases;
  std::vector<std::string> model_selectors;  // globs for what an agent may append to a model's name
};

}  // namespace sluice::config
