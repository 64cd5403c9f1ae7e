#include "shell.hpp"

#include <algorithm>

#include "sluice/core/text.hpp"

namespace sluice::cli {

std::string shell_word(std::string_view text) {
  constexpr std::string_view harmless = "+,-./:@_";
  const auto is_plain = [&](char c) {
    return is_alphanumeric(c) || harmless.find(c) != std::string_view::npos;
  };
  std::string word(text);
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  replace_all(word, "'", R"('\'')");
  return '\'' + word + '\'';
}

std::string sluice_command(const Common& common, std::string_view arguments) {
  std::string command = "sluice " + std::string(arguments);
  if (!common.config_file.empty()) command += " --config " + shell_word(common.config_file);
  return command;
}

}  // namespace sluice::cli
