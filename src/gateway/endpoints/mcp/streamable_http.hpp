#pragma once

#include "gateway/endpoints/mcp/tool_request.hpp"

namespace sluice::gateway {

// /mcp: the tools of all servers as one Streamable HTTP server. It keeps nothing between requests, so a
// client's session outlasts a restart.
net::Task<Rejection> serve_mcp(const ToolRequest& context);

}  // namespace sluice::gateway
