#include "completion.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iterator>

#include "sluice/core/text.hpp"

namespace sluice::cli {
namespace {

const CLI::App& command_in(const CLI::App& program, std::span<const std::string> words) {
  const CLI::App* command = &program;
  for (const std::string& word : words) {
    const auto named = command->get_subcommands([&](const CLI::App* c) { return c->check_name(word); });
    if (!named.empty()) command = named.front();
  }
  return *command;
}

// CLI11 lists an option's choices only in its type's name: "TEXT:{table,json}".
std::vector<std::string> choices_of(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  const auto open = type.find('{');
  if (open == std::string::npos) return {};
  const auto choices = split_list(std::string_view(type).substr(open + 1, type.find('}') - open - 1));
  return {choices.begin(), choices.end()};
}

// In a list such as "model,wo", the choices follow the last comma.
std::vector<std::string> values_of(const CLI::Option& option, const std::string& typed) {
  auto values = choices_of(option);
  const auto comma = typed.rfind(',');
  if (option.get_delimiter() == ',' && comma != std::string::npos) {
    for (std::string& value : values) value.insert(0, typed, 0, comma + 1);
  }
  return values;
}

std::vector<std::string> candidates(const CLI::App& command, const std::string& previous,
                                    const std::string& typed) {
  const CLI::Option* option = previous.starts_with("--") ? command.get_option_no_throw(previous) : nullptr;
  if (option != nullptr && option->get_expected_min() > 0) return values_of(*option, typed);
  std::vector<std::string> names;
  if (typed.starts_with('-')) {
    for (const CLI::Option* flag : command.get_options()) {
      if (flag->get_group().empty()) continue;  // hidden
      for (const std::string& name : flag->get_lnames()) names.push_back("--" + name);
    }
  } else {
    for (const CLI::App* child : command.get_subcommands({})) names.push_back(child->get_name());
    for (const CLI::Option* argument : command.get_options()) {
      if (argument->get_positional()) std::ranges::move(choices_of(*argument), std::back_inserter(names));
    }
  }
  return names;
}

}  // namespace

std::vector<std::string> completions(const CLI::App& program, std::span<const std::string> words) {
  if (words.empty()) return {};
  const std::string& typed = words.back();
  const auto before = words.first(words.size() - 1);
  auto names = candidates(command_in(program, before), before.empty() ? "" : before.back(), typed);
  std::erase_if(names, [&](const std::string& name) { return !name.starts_with(typed); });
  return names;
}

}  // namespace sluice::cli
