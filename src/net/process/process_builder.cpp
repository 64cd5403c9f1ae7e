#include "process_builder.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstring>

#include "sluice/core/text.hpp"
#include "sluice/net/process.hpp"

namespace sluice::net {
namespace {

constexpr std::string_view usual_path = "/usr/local/bin:/usr/bin:/bin";

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

// posix_spawnp would search Sluice's PATH, not the child's.
std::optional<std::filesystem::path> find_program(const config::Command& command) {
  if (contains(command.program, "/")) return command.folder / command.program;
  const auto variable = command.environment.find("PATH");
  const std::string_view path = variable == command.environment.end() ? usual_path : variable->second;
  for (const std::string_view folder : split_list(path, ':')) {
    std::filesystem::path file = command.folder / folder / command.program;
    std::error_code unreadable;
    if (std::filesystem::is_regular_file(file, unreadable) && ::access(file.c_str(), X_OK) == 0) return file;
  }
  return std::nullopt;
}

ProcessBuilder::ProcessBuilder() {
  posix_spawn_file_actions_init(&actions_);
  posix_spawnattr_init(&attributes_);
}

ProcessBuilder::~ProcessBuilder() {
  posix_spawnattr_destroy(&attributes_);
  posix_spawn_file_actions_destroy(&actions_);
}

void ProcessBuilder::isolate() {
  sigset_t none;
  sigemptyset(&none);
  // sigfillset() leaves out glibc's own two signals, which the child would then ignore.
  sigset_t all;
  std::memset(&all, 0xff, sizeof all);
  set_signals(none, all);
  is_isolated_ = true;
}

void ProcessBuilder::set_signals(const sigset_t& blocked, const sigset_t& restored) {
  posix_spawnattr_setsigmask(&attributes_, &blocked);
  posix_spawnattr_setsigdefault(&attributes_, &restored);
}

void ProcessBuilder::set_stream(int number, int descriptor) {
  posix_spawn_file_actions_adddup2(&actions_, descriptor, number);
}

pid_t ProcessBuilder::run(const config::Command& command) {
  const auto file = find_program(command);
  if (!file) throw std::runtime_error(command.program + " is not in its PATH");
  std::vector<std::string> arguments{command.program};
  arguments.insert(arguments.end(), command.arguments.begin(), command.arguments.end());
  std::vector<std::string> variables;
  variables.reserve(command.environment.size());
  for (const auto& [name, value] : command.environment)
    variables.push_back(fmt::format("{}={}", name, value));

  if (!command.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions_, command.folder.c_str());
  if (is_isolated_) posix_spawn_file_actions_addclosefrom_np(&actions_, STDERR_FILENO + 1);
  constexpr short signal_flags = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
  posix_spawnattr_setflags(&attributes_, is_isolated_ ? signal_flags | POSIX_SPAWN_SETSID : signal_flags);
  pid_t id = 0;
  const int error = posix_spawn(&id, file->c_str(), &actions_, &attributes_, pointers_to(arguments).data(),
                                pointers_to(variables).data());
  if (error != 0) throw std::system_error(error, std::generic_category(), command.program);
  return id;
}

}  // namespace sluice::net
