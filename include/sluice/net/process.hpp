#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>

#include "sluice/config/command.hpp"
#include "sluice/core/time.hpp"

// Other programs, for a command with one thread and no event loop. An empty `folder` is the current one. Each
// function that starts a program throws std::runtime_error if it cannot.
namespace sluice::net {

std::optional<std::filesystem::path> find_program(const config::Command& command);

// Runs it on this process's terminal and streams, and passes on the signals that this process is sent. When
// it is suspended, so is this process. Returns the status as wait(2) gives it.
int run_in_foreground(const config::Command& command);

// Starts it in a session of its own, so that it may outlive this process. Its output replaces `log`.
pid_t start_detached(const config::Command& command, const std::filesystem::path& log);

// Its standard output. Nothing if it fails, takes longer than `timeout` or prints more than `most_bytes`.
std::optional<std::string> output_of(const config::Command& command, Duration timeout,
                                     std::size_t most_bytes);

}  // namespace sluice::net
