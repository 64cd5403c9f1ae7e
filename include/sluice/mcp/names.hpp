#pragma once

#include <span>
#include <string>
#include <string_view>

namespace sluice::mcp {

// A tool as a caller names it: by the server's own name for it, or by what follows "server__" in a list.
struct ToolName {
  std::string server;
  std::string tool;

  // With no "__" in it, the server is empty.
  static ToolName split(std::string_view joined);
  std::string joined() const { return server.empty() ? tool : server + "__" + tool; }
};

// server__tool, mended where some dialect would refuse it. It depends on no other tool, so it never changes.
std::string portable_name(const ToolName& name);

// Whether an allow-list of server__tool globs could fit any tool of that server. An empty one fits all.
bool may_reach(std::span<const std::string> patterns, std::string_view server);

}  // namespace sluice::mcp
