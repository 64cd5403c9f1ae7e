#include "config_in_use.hpp"

#include <fmt/format.h>

#include <iostream>

#include "control.hpp"
#include "sluice/config/fingerprint.hpp"
#include "sluice/core/json_value.hpp"
#include "sluice/core/text.hpp"
#include "sluice/wire/json_document.hpp"

namespace sluice::cli {
namespace {

// A daemon that is stuck must not hold up a command that does not need it.
constexpr Duration config_in_use_timeout = 1s;

std::vector<std::string> strings_in(wire::Json array) {
  std::vector<std::string> strings;
  for (const wire::Json element : array) strings.push_back(element.text());
  return strings;
}

std::optional<ConfigInUse> read_config_in_use(wire::Json json) {
  if (!json["needs_restart"].is_array()) return std::nullopt;
  return ConfigInUse{json["file"].text(), json["hash"].text(), strings_in(json["needs_restart"]),
                     Money::parse(json["daily_usd"].raw())};
}

// Files are compared by what they say, since a container may see the daemon's file under another path.
bool says_the_same(const std::filesystem::path& file, const ConfigInUse& in_use) {
  return in_use.hash == std::to_string(config::fingerprint_of(file).hash);
}

std::optional<std::string> describe_difference(const std::filesystem::path& file, const ConfigInUse& in_use) {
  if (says_the_same(file, in_use)) {
    if (in_use.needs_restart.empty()) return std::nullopt;
    return fmt::format("the running daemon keeps its old {} until it restarts", join(in_use.needs_restart));
  }
  if (in_use.file.empty()) {
    return fmt::format("the running daemon is not using {}: it was started with no config file; restart it",
                       file.string());
  }
  if (std::error_code missing; !std::filesystem::equivalent(file, in_use.file, missing)) {
    return fmt::format("the running daemon is not using {}, but {}; name that with --config",
                       file.empty() ? "the built-in catalogue" : file.string(), in_use.file);
  }
  return fmt::format(
      "the running daemon is not using {} as it is now: it or its .env has changed; run `sluice reload`",
      file.string());
}

}  // namespace

std::string to_json(const ConfigInUse& config) {
  return JsonValue::object({{"file", config.file},
                            {"hash", config.hash},
                            {"needs_restart", config.needs_restart},
                            {"daily_usd", config.daily_usd}})
      .text();
}

std::string to_json(const ReloadOutcome& outcome) {
  return JsonValue::object({{"config", JsonValue::raw(to_json(outcome.config))},
                            {"refusal", outcome.refusal},
                            {"changes", outcome.changes},
                            {"warnings", outcome.warnings}})
      .text();
}

std::optional<ReloadOutcome> read_reload_outcome(std::string_view json) {
  const auto document = wire::JsonDocument::scan(json);
  if (!document) return std::nullopt;
  const wire::Json root = document->root();
  auto config = read_config_in_use(root["config"]);
  if (!config) return std::nullopt;
  return ReloadOutcome{std::move(*config), root["refusal"].text(), strings_in(root["changes"]),
                       strings_in(root["warnings"])};
}

std::optional<ConfigInUse> ask_for_config_in_use(const std::filesystem::path& data_dir) {
  const DaemonAnswer answer =
      ask_daemon(data_dir, config_in_use_path, config_in_use_timeout).value_or(DaemonAnswer{});
  const auto document = wire::JsonDocument::scan(answer.body);
  return document ? read_config_in_use(document->root()) : std::nullopt;
}

bool is_same_config(const std::filesystem::path& file, const ConfigInUse& in_use) {
  std::error_code missing;
  return says_the_same(file, in_use) || std::filesystem::equivalent(file, in_use.file, missing);
}

void warn_unless_in_use(const std::filesystem::path& file, const ConfigInUse& in_use) {
  if (const auto difference = describe_difference(file, in_use))
    std::cerr << "warning: " << *difference << '\n';
}

}  // namespace sluice::cli
