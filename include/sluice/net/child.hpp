#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "sluice/config/mcp.hpp"
#include "sluice/net/loop.hpp"

namespace sluice::net {

// A child process on one loop. It has a process group of its own, default signal state, and no descriptor
// but its three streams. The whole group ends with the child, with this object, or with Sluice, however
// Sluice dies.
class Child {
 public:
  // None of these may destroy the child. Bytes last only until the call returns.
  struct Events {
    std::function<void(std::string_view)> on_output;
    std::function<void(std::string_view)> on_error_output;
    std::function<void(const std::string&)> on_end;  // last of all: "exited with status 1"
  };

  // For each step of stop().
  static constexpr Duration grace = 1s;

  // Throws std::runtime_error with the cause.
  Child(Loop& loop, const config::Command& command, Events events);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  // Never waits: what the child does not take is kept, so the caller must mind unsent().
  void write(std::string_view bytes);
  std::size_t unsent() const;

  // Ends its input; then SIGTERM; then SIGKILL.
  void stop();
  void kill();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace sluice::net
