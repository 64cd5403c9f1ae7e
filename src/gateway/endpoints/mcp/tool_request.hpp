#pragma once

#include "../desk.hpp"
#include "../services.hpp"
#include "sluice/mcp/hub.hpp"
#include "switchboard.hpp"

namespace sluice::gateway {

// What all requests for tools share.
struct Relay {
  explicit Relay(Services& own_services) : services(own_services) {}

  void announce_change() {
    ++changes;
    listeners.ring();
  }

  Services& services;
  std::atomic<std::uint64_t> changes = 0;  // to any list of tools
  Switchboard listeners;
  Switchboard cancellable_calls;
  mcp::Hub hub{[this] { announce_change(); }};
};

// A request whose key has the scope mcp.
struct ToolVisit : Visit {
  Relay& relay;
  const config::Key* key;  // null where no keys exist
};

}  // namespace sluice::gateway
