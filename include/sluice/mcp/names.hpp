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

// server__tool, changed where some dialect would refuse it. It does not depend on the other tools, so it is
// stable.
std::string portable_name(const ToolName& name);

// Whether an allow-list of server__tool globs could match any tool of that server. An empty list matches all.
bool may_reach(std::span<const std::string> patterns, std::string_view server);

}  // namespace sluice::mcp
