#pragma once

#include "sluice/config/load.hpp"

namespace sluice::config {

// A first config, which serves what the built-in catalogue would in the same environment.
struct Starter {
  std::string yaml;  // it names each key by its variable
  std::vector<std::string> providers;
  std::vector<std::string> warnings;
};

// Also reads a .env beside `file`, as loading the file will.
Result<Starter, ConfigErrors> make_starter(const std::filesystem::path& file, Environment environment);

}  // namespace sluice::config
