#pragma once

#include "relay.hpp"

namespace sluice::gateway {

// /mcp: the tools of all servers as one Streamable HTTP server. It keeps nothing between requests, so a
// client's session outlasts a restart.
net::Task<std::optional<Failure>> serve_mcp(const ToolVisit& visit);

}  // namespace sluice::gateway
