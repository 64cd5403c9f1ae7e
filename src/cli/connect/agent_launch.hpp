#pragma once

#include <filesystem>

#include "instructions.hpp"
#include "sluice/config/command.hpp"

namespace sluice::cli {

// The command that starts a terminal agent with Sluice's settings. It changes none of the user's files.
class AgentLaunch {
 public:
  // `command` has the program and the inherited environment. `folder` is private, and lasts for the run.
  AgentLaunch(config::Command command, std::string key, std::filesystem::path folder);

  void set(const Variables& variables);
  void unset(const std::string& name) { command_.environment.erase(name); }
  // They come before the user's own, which can then override them.
  void add_arguments(std::initializer_list<std::string> arguments);
  // Returns the file's path.
  std::string write_file(std::string_view name, std::string_view text) const;
  // The exit status by which the agent asks to be started again.
  void restart_on(int status) { restart_status_ = status; }

  std::optional<int> restart_status() const { return restart_status_; }
  // Sluice's key, or a dummy.
  const std::string& key() const { return key_; }
  const config::Command& command() const { return command_; }

 private:
  config::Command command_;
  std::string key_;
  std::filesystem::path folder_;
  std::optional<int> restart_status_;
};

}  // namespace sluice::cli
