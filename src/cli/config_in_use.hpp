#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sluice/core/money.hpp"

// What a daemon says of its config on the control socket. No value from the config is sent.
namespace sluice::cli {

inline constexpr std::string_view config_in_use_path = "/config";
inline constexpr std::string_view reload_path = "/reload";

struct ConfigInUse {
  std::string file;                        // absolute; empty with the built-in catalogue
  std::string hash;                        // of the file's fingerprint, when it was last taken on
  std::vector<std::string> needs_restart;  // settings that keep their values from the start
  std::optional<Money> daily_usd;          // from the daemon's command line
};

struct ReloadOutcome {
  ConfigInUse config;   // afterwards
  std::string refusal;  // empty if the file was taken on
  std::vector<std::string> changes;
  std::vector<std::string> warnings;
};

std::string to_json(const ConfigInUse& config);
std::string to_json(const ReloadOutcome& outcome);
// Nothing for any other text, such as the answer of an older daemon.
std::optional<ReloadOutcome> read_reload_outcome(std::string_view json);

// Nothing if no daemon runs on `data_dir`.
std::optional<ConfigInUse> ask_for_config_in_use(const std::filesystem::path& data_dir);
// On standard error, if what the daemon enforces is not what `file` says.
void warn_unless_in_use(const std::filesystem::path& file, const ConfigInUse& in_use);
// Whether the daemon read this file, perhaps before an edit, or one that says the same.
bool is_same_config(const std::filesystem::path& file, const ConfigInUse& in_use);

}  // namespace sluice::cli
