#pragma once

#include <CLI/CLI.hpp>
#include <optional>
#include <string>
#include <vector>

// What CLI11 does not do for the command line.
namespace sluice::cli {

// If the command is `run`, removes and returns the words after CLIENT, so that none is taken for a flag of
// Sluice's.
std::vector<std::string> take_agent_arguments(std::vector<std::string>& words);

// After a failed parse: if a word stands where a command should, an error that names the closest command.
std::optional<std::string> describe_unknown_command(const CLI::App& program);

}  // namespace sluice::cli
