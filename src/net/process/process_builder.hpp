#pragma once

#include <spawn.h>

#include <csignal>
#include <filesystem>

#include "sluice/config/command.hpp"

namespace sluice::net {

// Unlike fork(), this copies none of Sluice's memory, and runs none of its code in the child.
class ProcessBuilder {
 public:
  ProcessBuilder();
  ProcessBuilder(const ProcessBuilder&) = delete;
  ProcessBuilder& operator=(const ProcessBuilder&) = delete;
  ~ProcessBuilder();

  // The child gets a session of its own, default signal state, and no descriptor but its three streams.
  void isolate();
  // The child blocks `blocked`, and does not inherit that Sluice ignores `restored`.
  void set_signals(const sigset_t& blocked, const sigset_t& restored);
  // `descriptor` must stay open until run().
  void set_stream(int number, int descriptor);

  // Throws std::runtime_error with the cause.
  pid_t run(const config::Command& command);

 private:
  posix_spawn_file_actions_t actions_{};
  posix_spawnattr_t attributes_{};
  bool is_isolated_ = false;
};

}  // namespace sluice::net
