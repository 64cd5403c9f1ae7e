#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "connection.hpp"

namespace sluice::cli {

// Instructions for one client. Prose is written as comments and nothing else is indented, so that a step
// can be pasted with its heading into a shell, TOML, YAML or Python.
class Instructions {
 public:
  struct Field {
    std::string_view label;
    std::string value;
  };

  void note(std::string_view prose);
  // `text` is whole lines.
  void step(std::string_view where, std::string_view text);
  // What to type into a settings panel. Fields with no value are left out.
  void form(std::string_view where, const std::vector<Field>& fields);

  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

inline constexpr std::string_view key_variable = "SLUICE_API_KEY";
// Clients require a key even if Sluice needs none.
inline constexpr std::string_view dummy_key = "unused";

struct Variable {
  std::string name;
  std::optional<std::string> value;  // with none, it holds Sluice's key
};
using Variables = std::vector<Variable>;

// A line for a shell for each variable.
std::string exports(const Variables& variables, const Connection& connection);
// A member "headers" that sends the key as `key` spells it, with a comma before it; empty if none is needed.
std::string key_headers(const Connection& connection, std::string_view key);

// The key, for a place that cannot read a variable: a placeholder, or a dummy if Sluice needs no key.
std::string key_to_type(const Connection& connection);
// The key as a shell word: a reference to the variable, or the dummy.
std::string key_in_shell(const Connection& connection);
// The --header by which a command sends the key, with a space before it; empty if none is needed.
std::string key_option(const Connection& connection);

// A string that means the same in JSON, TOML, YAML, Python and JavaScript, and in which no client finds a
// {template} to expand.
std::string literal(std::string_view text);

}  // namespace sluice::cli
