#include "sluice/core/zone_database.hpp"

#include <array>
#include <cstdlib>
#include <system_error>

namespace sluice {
namespace {

// The second is NixOS's.
constexpr std::array distribution_zone_folders{"usr/share/zoneinfo", "etc/zoneinfo", "usr/lib/zoneinfo",
                                               "usr/share/lib/zoneinfo"};

std::string named_zone_folder() {
  const char* const folder = std::getenv("TZDIR");  // NOLINT(concurrency-mt-unsafe): cctz reads it likewise
  return folder == nullptr ? "" : folder;
}

bool holds_zones(const std::filesystem::path& folder) {
  std::error_code error;
  return std::filesystem::is_directory(folder, error) && !std::filesystem::is_empty(folder, error) && !error;
}

}  // namespace

std::optional<std::filesystem::path> find_zone_database(const std::filesystem::path& root) {
  if (const std::filesystem::path named = named_zone_folder(); !named.empty())
    return holds_zones(named) ? std::optional(named) : std::nullopt;
  for (const char* folder : distribution_zone_folders) {
    if (holds_zones(root / folder)) return root / folder;
  }
  return std::nullopt;
}

std::string missing_zones_advice() {
  if (find_zone_database()) return "";
  if (!named_zone_folder().empty())
    return "TZDIR names a folder that holds no time zones: correct or unset it";
  return "this machine has no time zones: install the package tzdata, or set TZDIR";
}

}  // namespace sluice
