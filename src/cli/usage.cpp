#include "usage.hpp"

#include <fmt/format.h>

#include "sluice/core/text.hpp"

namespace sluice::cli {
namespace {

// The position of the first word from `from` on that is neither a flag nor a flag's value. Each flag that may
// come before CLIENT takes a value, or else ends the program.
std::size_t next_operand(const std::vector<std::string>& words, std::size_t from) {
  while (from < words.size() && words[from].starts_with('-')) {
    const std::string& flag = words[from];
    const bool takes_next =
        flag.starts_with("--") && !contains(flag, "=") && flag != "--" && flag != "--help";
    from += takes_next ? 2 : 1;
  }
  return from;
}

}  // namespace

std::vector<std::string> take_agent_arguments(std::vector<std::string>& words) {
  const std::size_t command = next_operand(words, 0);
  if (command >= words.size() || words[command] != "run") return {};
  const std::size_t client = next_operand(words, command + 1);
  if (client >= words.size()) return {};
  const auto first = words.begin() + static_cast<std::ptrdiff_t>(client) + 1;
  std::vector<std::string> arguments(first, words.end());
  words.erase(first, words.end());
  return arguments;
}

std::optional<std::string> describe_unknown_command(const CLI::App& program) {
  const CLI::App* command = &program;
  std::string path = program.get_name();
  while (command->remaining().empty() && !command->get_subcommands().empty()) {
    command = command->get_subcommands().front();
    path += ' ' + command->get_name();
  }
  std::vector<std::string> names;
  for (const CLI::App* child : command->get_subcommands({})) names.push_back(child->get_name());
  const std::vector<std::string> unknown = command->remaining();
  if (names.empty() || unknown.empty() || unknown.front().starts_with('-')) return std::nullopt;
  return fmt::format(R"({0}: unknown command "{1}"; the closest is "{2}". `{0} --help` lists them all.)",
                     path, printable(unknown.front(), 80), join(closest(unknown.front(), names, 1)));
}

}  // namespace sluice::cli
