#pragma once

#include <string>
#include <string_view>

#include "commands.hpp"

namespace sluice::cli {

// One word for a POSIX shell, quoted only if it has to be.
std::string shell_word(std::string_view text);

// "sluice ARGUMENTS" for the user to run next, with the --config that this command was given.
std::string sluice_command(const Common& common, std::string_view arguments);

}  // namespace sluice::cli
