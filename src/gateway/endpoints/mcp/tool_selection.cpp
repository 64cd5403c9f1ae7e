#include "gateway/endpoints/mcp/tool_selection.hpp"

#include <fmt/format.h>

#include "sluice/core/text.hpp"

namespace sluice::gateway {
namespace {

constexpr std::size_t suggestions = 3;

std::span<const std::string> tools_of(const config::Key* key) {
  return key == nullptr ? std::span<const std::string>{} : key->tools;
}

std::vector<std::string> servers_for(const config::Config& config, const config::Key* key) {
  std::vector<std::string> names = config.mcp ? config.mcp->names() : std::vector<std::string>{};
  std::erase_if(names, [&](const std::string& name) { return !mcp::may_reach(tools_of(key), name); });
  return names;
}

std::string shown(std::string_view name) {
  return printable(name, Caller::longest_name);
}

Failure not_found(std::string message, std::string_view wanted, std::vector<std::string> known) {
  const auto nearest = closest(wanted, std::move(known), suggestions);
  if (!nearest.empty()) message += fmt::format(" Closest: {}.", join(nearest));
  message += " GET /v1/mcp/tools lists the tools.";
  return {.code = ErrorCode::tool_not_found, .message = std::move(message), .final = true};
}

Failure not_for(const config::Key& key, const mcp::ToolName& name) {
  return {.code = ErrorCode::forbidden,
          .message = fmt::format(R"(The key "{}" may not use the tool {}. It may use: {}.)", key.name,
                                 shown(name.joined()), join(key.tools)),
          .final = true};
}

}  // namespace

net::Task<OfferedTools> list_offered_tools(mcp::Hub& hub, const config::Config& config,
                                           const config::Key* key, net::Waiter& waiter) {
  const std::vector<std::string> names = servers_for(config, key);
  OfferedTools offer;
  offer.lists = co_await hub.list(names, waiter);
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!offer.lists[i]) {
      offer.unavailable.push_back(names[i]);
      continue;
    }
    const config::McpServer& server = *config.mcp->find(names[i]);
    for (const mcp::Tool& tool : *offer.lists[i]) {
      if (tool.is_allowed(server.tools, tools_of(key))) offer.tools.push_back(&tool);
    }
  }
  co_return offer;
}

Result<const config::McpServer*> choose_server(const config::Config& config, const config::Key* key,
                                               const mcp::ToolName& name) {
  if (!config.mcp) {
    return Failure{.code = ErrorCode::tool_not_found,
                   .message = "Sluice has no tools. List servers under mcp_servers in its config.",
                   .final = true};
  }
  if (name.server.empty()) {
    return not_found(
        fmt::format(R"(The name "{}" has no server in it. Write it as server__tool.)", shown(name.tool)),
        name.tool, servers_for(config, key));
  }
  const config::McpServer* server = config.mcp->find(name.server);
  if (server == nullptr) {
    return not_found(fmt::format(R"(There is no MCP server "{}".)", shown(name.server)), name.server,
                     servers_for(config, key));
  }
  if (!mcp::may_reach(tools_of(key), server->name)) return not_for(*key, name);
  return server;
}

Result<const mcp::Tool*> choose_tool(const config::McpServer& server, const mcp::ToolList& list,
                                     const config::Key* key, const mcp::ToolName& name) {
  const mcp::Tool* tool = mcp::find_tool(list, name.tool);
  if (tool != nullptr && tool->is_allowed(server.tools, tools_of(key))) return tool;
  if (tool != nullptr && tool->is_allowed(server.tools, {})) return not_for(*key, name);
  std::vector<std::string> known;
  for (const mcp::Tool& other : list) {
    if (other.is_allowed(server.tools, tools_of(key))) known.push_back(other.listed_name);
  }
  return not_found(fmt::format(R"(The MCP server "{}" offers no tool "{}".)", server.name, shown(name.tool)),
                   name.joined(), std::move(known));
}

}  // namespace sluice::gateway
