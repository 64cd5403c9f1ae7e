#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "sluice/core/result.hpp"

namespace sluice::config {

using Environment = std::map<std::string, std::string, std::less<>>;

struct ExpansionError {
  std::string message;
};

// Replaces ${VAR}, ${VAR:-default} and ${env:VAR}. "$${" stands for a literal "${".
Result<std::string, ExpansionError> expand_variables(std::string_view text, const Environment& environment);

// Adds the NAME=value lines of a .env file, where the environment lacks the name.
void add_dotenv(std::string_view text, Environment& environment);

// A variable's value without outer spaces; empty if it is not set.
std::string_view variable(const Environment& environment, std::string_view name);

// $XDG_..., or `fallback` under the home folder.
std::filesystem::path xdg_folder(const Environment& environment, std::string_view name,
                                 std::string_view fallback);

// Whether a header or a variable of this name is likely to hold a credential.
bool names_a_secret(std::string_view name);

}  // namespace sluice::config
