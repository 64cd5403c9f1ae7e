#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace sluice {

// The folder of time zone files: the one that TZDIR names, or else the distribution's. `root` is the top of
// the file system.
std::optional<std::filesystem::path> find_zone_database(const std::filesystem::path& root = "/");

// The cause and its fix, if there is no such folder. Otherwise it is empty.
std::string missing_zones_advice();

}  // namespace sluice
