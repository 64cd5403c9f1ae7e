#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sluice/config/environment.hpp"

namespace sluice::config {

// A program to run as a child.
struct Command {
  std::string program;  // a path from `folder`, or a name to look for in the environment's PATH
  std::vector<std::string> arguments;
  Environment environment;  // the whole environment; nothing else is inherited
  std::filesystem::path folder;

  bool operator==(const Command&) const = default;
};

}  // namespace sluice::config
