#pragma once

#include "gateway/endpoints/mcp/tool_request.hpp"

// Which tools a key may use.
namespace sluice::gateway {

struct OfferedTools {
  std::vector<const mcp::Tool*> tools;
  std::vector<std::string> unavailable;  // servers that have given no list yet
  std::vector<mcp::ToolListPtr> lists;   // where the tools live
};

// Starts no server that the key has no use for.
net::Task<OfferedTools> list_offered_tools(mcp::Hub& hub, const config::Config& config,
                                           const config::Key* key, net::Waiter& waiter);

Result<const config::McpServer*> choose_server(const config::Config& config, const config::Key* key,
                                               const mcp::ToolName& name);
Result<const mcp::Tool*> choose_tool(const config::McpServer& server, const mcp::ToolList& list,
                                     const config::Key* key, const mcp::ToolName& name);

}  // namespace sluice::gateway
