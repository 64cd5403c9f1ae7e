#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "sluice/config/mcp.hpp"
#include "sluice/mcp/server_error.hpp"
#include "sluice/mcp/tool.hpp"
#include "sluice/net/waiter.hpp"

namespace sluice::mcp {

struct ServerStatus {
  std::string name;
  bool is_failing = false;  // its last start failed
  std::int64_t starts = 0;
};

// All the MCP servers. They live on a loop and a thread of their own, made when a config first names
// one: a child serves the requests of every loop, and what it sends holds up no model's answer.
// A task may be awaited on any other loop, and ends at once if its waiter is cancelled.
class Hub {
 public:
  // Gets the params of a progress notification as a JSON object without the token, on the caller's loop.
  using OnProgress = std::function<void(std::string_view)>;

  // The callback comes on the hub's thread.
  explicit Hub(std::function<void()> on_tools_changed);
  Hub(const Hub&) = delete;
  Hub& operator=(const Hub&) = delete;
  // Stops every server, which may take a few seconds.
  ~Hub();

  // Starts nothing. A server that is reached as before keeps running; any other ends after its last call.
  // It reads files, so call it off the loops. If it throws, nothing has changed.
  void configure(const std::shared_ptr<const config::McpSettings>& settings);

  // A list for each server, or null. None is waited for longer than its list_wait, and all at once.
  net::Task<std::vector<ToolListPtr>> list(std::vector<std::string> servers, net::Waiter& waiter);
  // The list in which to look for this tool, once its server runs.
  net::Task<Result<ToolListPtr, ServerError>> list_for(ToolName name, net::Waiter& waiter);
  net::Task<Result<ToolResult, ServerError>> call(const Tool& tool, std::string_view arguments,
                                                  OnProgress on_progress, net::Waiter& waiter);

  std::vector<ServerStatus> statuses() const;

 private:
  class Core;
  Core* core() const;

  std::function<void()> on_tools_changed_;
  mutable std::mutex mutex_;
  std::unique_ptr<Core> core_;
};

}  // namespace sluice::mcp
