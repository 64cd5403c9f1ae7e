#pragma once

#include "sluice/mock/simulator.hpp"
#include "sluice/net/loop_group.hpp"
#include "sluice/net/server.hpp"

namespace sluice::cli {

// The simulated provider of the model `demo`, for a daemon that has no real one. It listens on loopback.
class DemoProvider {
 public:
  DemoProvider(net::LoopGroup& loops, const config::ServerLimits& limits);

  net::Server& server() { return server_; }
  const config::HostPort& address() const { return address_; }

 private:
  mock::Simulator simulator_;
  net::Server server_;
  config::HostPort address_;
};

}  // namespace sluice::cli
