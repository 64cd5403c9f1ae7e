#pragma once

#include "../commands.hpp"

namespace sluice::cli {

struct AgentOptions {
  std::string client;
  std::vector<std::string> arguments;  // for the agent
  std::string model;
  std::string url;
  ServeOptions daemon;
};

// The clients that `sluice run` can start.
std::vector<std::string> agent_names();

// Returns the agent's exit status. If a signal ended the agent, the same signal ends this process.
int run_agent(const Common& common, const AgentOptions& options);

}  // namespace sluice::cli
