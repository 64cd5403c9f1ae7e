#pragma once

#include "../commands.hpp"
#include "sluice/gateway/gateway.hpp"
#include "sluice/net/server.hpp"

namespace sluice::cli {

// Reads the daemon's config file again.
class Reloader {
 public:
  // `listen` is the value of --listen. `started_with` has the requested address, not the bound one.
  // `demo` is where the simulated provider listens, if the daemon started with no real provider.
  Reloader(Common common, std::string listen, config::Config started_with,
           std::optional<config::HostPort> demo, gateway::Gateway& gateway, net::Server& server);

  // Validates, then swaps, and logs the outcome either way. It blocks, so call it off the loops.
  void reload();

 private:
  void load_and_swap();

  Common common_;
  std::string listen_;
  config::Config started_with_;
  std::optional<config::HostPort> demo_;
  gateway::Gateway& gateway_;
  net::Server& server_;
};

}  // namespace sluice::cli
