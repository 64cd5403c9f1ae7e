#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <iostream>
#include <system_error>

#include "commands.hpp"
#include "shell.hpp"
#include "sluice/config/starter.hpp"
#include "sluice/core/text.hpp"

namespace sluice::cli {
namespace {

namespace fs = std::filesystem;

// The first place where the other commands look for a config.
fs::path starter_path(const Common& common) {
  if (!common.config_file.empty()) return common.config_file;
  const std::string_view path = config::variable(common.environment, "SLUICE_CONFIG");
  return path.empty() ? "sluice.yaml" : path;
}

std::runtime_error cannot_write(const fs::path& path, int error) {
  if (error == EEXIST) {
    return std::runtime_error(fmt::format(
        "{} exists, and is left as it is; move it away, or name a new file with --config", path.string()));
  }
  return std::runtime_error(fmt::format("cannot write {}: {}; name another place with --config",
                                        path.string(), std::generic_category().message(error)));
}

// Mode "x" creates the file atomically, and fails if anything has that name, even a dangling link.
void write_new_file(const fs::path& path, std::string_view text) {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  std::FILE* const file = std::fopen(path.c_str(), "wx");
  if (file == nullptr) throw cannot_write(path, errno);
  const bool is_whole = std::fwrite(text.data(), 1, text.size(), file) == text.size();
  if (std::fclose(file) == 0 && is_whole) return;
  const int error = errno;
  fs::remove(path, ignored);
  throw cannot_write(path, error);
}

void print_next_steps(const Common& common) {
  const auto step = [&](std::string_view purpose, std::string_view arguments) {
    std::cout << fmt::format("  {:<20}{}\n", purpose, sluice_command(common, arguments));
  };
  std::cout << "\nNext:\n";
  step("Try the providers", "check --probe");
  step("Start Sluice", "serve");
  step("Set up an agent", "connect CLIENT");
}

}  // namespace

void init(const Common& common) {
  const fs::path path = starter_path(common);
  const auto starter = config::make_starter(path, common.environment);
  if (!starter) throw UsageError(join(starter.error(), "\n"));
  const auto used_so_far = config::find_config_file(common.environment);
  write_new_file(path, starter->yaml);

  for (const std::string& warning : starter->warnings) std::cerr << "warning: " << warning << '\n';
  if (used_so_far && used_so_far != config::find_config_file(common.environment))
    std::cerr << fmt::format("warning: {} now takes the place of {}\n", path.string(), used_so_far->string());
  if (starter->providers.empty()) {
    std::cout << fmt::format(
        "Wrote {}. No provider key was found, so it serves only `demo`, a simulated model.\n"
        "For real models, list a provider in it, or set one of these:\n  {}\n",
        path.string(), join(config::builtin_key_variables()));
  } else {
    std::cout << fmt::format("Wrote {} for {}. It names each key by its variable, and holds none.\n",
                             path.string(), join(starter->providers));
  }
  print_next_steps(common);
}

}  // namespace sluice::cli
