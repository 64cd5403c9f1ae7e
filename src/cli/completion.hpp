#pragma once

#include <span>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace sluice::cli {

// The completions of the last of `words`, given the arguments before it. The shells' completion
// scripts ask for this, so they know every command and flag. If there are none, they list files.
std::vector<std::string> completions(const CLI::App& program, std::span<const std::string> words);

}  // namespace sluice::cli
