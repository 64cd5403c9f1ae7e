#pragma once

#include <memory>
#include <optional>

#include "reply.hpp"
#include "snapshot.hpp"

namespace sluice::gateway {

struct Services;

// A request whose body is not read yet. A desk gets it with Host and Origin accepted, but its key unchecked.
struct Visit {
  const Snapshot& snapshot;
  net::Exchange& exchange;
  Reply& reply;
  std::string_view path;    // without /v1
  std::string_view client;  // its address, where trusted_proxies is set
};

// A family of routes beside those for models. It is made before the loops run, and destroyed after they
// have stopped.
class Desk {
 public:
  Desk() = default;
  Desk(const Desk&) = delete;
  Desk& operator=(const Desk&) = delete;
  virtual ~Desk() = default;

  virtual bool serves(std::string_view path) const = 0;
  // On any loop. It answers, or returns the reason for which the visitor is turned away.
  virtual net::Task<std::optional<Failure>> handle(const Visit& visit) = 0;
  // Off the loops, just before requests get this config. It must not throw.
  virtual void reload(const std::shared_ptr<const config::Config>& /*config*/) {}
  virtual void begin_drain() {}
};

// The dashboard and its JSON.
std::unique_ptr<Desk> open_admin_desk(Services& services, net::LoopGroup& loops);
// The MCP relay.
std::unique_ptr<Desk> open_tool_desk(Services& services, net::LoopGroup& loops);

// Adds the Allow header.
Failure wrong_method(Reply& reply, std::string_view allowed);

}  // namespace sluice::gateway
