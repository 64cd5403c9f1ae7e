#include "agent_launch.hpp"

#include <fstream>

namespace sluice::cli {

AgentLaunch::AgentLaunch(config::Command command, std::string key, std::filesystem::path folder)
    : command_(std::move(command)), key_(std::move(key)), folder_(std::move(folder)) {
  command_.environment[std::string(key_variable)] = key_;
}

void AgentLaunch::set(const Variables& variables) {
  for (const auto& [name, value] : variables) command_.environment[name] = value.value_or(key_);
}

void AgentLaunch::add_arguments(std::initializer_list<std::string> arguments) {
  command_.arguments.insert(command_.arguments.end(), arguments);
}

std::string AgentLaunch::write_file(std::string_view name, std::string_view text) const {
  const std::filesystem::path path = folder_ / name;
  if (!(std::ofstream(path) << text << std::flush))
    throw std::runtime_error("cannot write " + path.string() + "; set TMPDIR to a folder that has room");
  return path;
}

}  // namespace sluice::cli
