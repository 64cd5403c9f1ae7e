#include "instructions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "../shell.hpp"
#include "sluice/core/escape.hpp"
#include "sluice/core/text.hpp"

namespace sluice::cli {
namespace {

constexpr std::size_t line_width = 96;

}  // namespace

void Instructions::note(std::string_view prose) {
  if (!text_.empty()) text_ += '\n';
  std::string line = "#";
  for (const std::string_view word : split_list(prose, ' ')) {
    if (line.size() > 1 && line.size() + word.size() >= line_width) text_ += std::exchange(line, "#") + '\n';
    line += ' ' + printable(word, word.size());
  }
  text_ += line + '\n';
}

void Instructions::step(std::string_view where, std::string_view text) {
  note(where);
  text_ += text;
}

void Instructions::form(std::string_view where, const std::vector<Field>& fields) {
  std::size_t widest = 0;
  for (const Field& field : fields) widest = std::max(widest, field.label.size());
  note(where);
  for (const Field& field : fields) {
    if (!field.value.empty()) text_ += fmt::format("{:<{}}  {}\n", field.label, widest, field.value);
  }
}

std::string exports(const Variables& variables, const Connection& connection) {
  std::string lines;
  for (const auto& [name, value] : variables)
    lines += fmt::format("export {}={}\n", name, value ? shell_word(*value) : key_in_shell(connection));
  return lines;
}

std::string key_headers(const Connection& connection, std::string_view key) {
  return connection.needs_key ? fmt::format(R"(, "headers": {{"Authorization": "Bearer {}"}})", key) : "";
}

std::string key_to_type(const Connection& connection) {
  return std::string(connection.needs_key ? "YOUR_SLUICE_KEY" : dummy_key);
}

std::string key_in_shell(const Connection& connection) {
  return connection.needs_key ? fmt::format(R"("${}")", key_variable) : std::string(dummy_key);
}

std::string key_option(const Connection& connection) {
  return connection.needs_key ? fmt::format(R"( --header "Authorization: Bearer ${}")", key_variable) : "";
}

std::string literal(std::string_view text) {
  std::string quoted = quote(text);
  replace_all(quoted, "{", "\\u007b");
  return quoted;
}

}  // namespace sluice::cli
