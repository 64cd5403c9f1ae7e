#pragma once

#include "gateway/endpoints/mcp/tool_request.hpp"

namespace sluice::gateway {

// /mcp for MCP clients, and /v1/mcp/tools and /v1/mcp/invoke for plain HTTP.
class McpHandler final : public RouteHandler {
 public:
  McpHandler(const SnapshotStore& snapshots, const RequestScope::Dependencies& accounting);

  bool serves(const RequestContext& context) const override;
  net::Task<Rejection> handle(const RequestContext& context) override;

  // Call it off the loops, just before requests get this config. If the servers cannot be changed, it logs
  // that.
  void reload(const config::Config& config);
  // Ends the streams that only listen for changes.
  void begin_drain();
  const mcp::Hub& hub() const { return shared_.hub; }

 private:
  McpState shared_;
};

}  // namespace sluice::gateway
