#pragma once

#include <functional>

#include "sluice/mcp/tool.hpp"
#include "transport.hpp"

// What Sluice asks of a server, on any transport.
namespace sluice::mcp {

// Which revision is tried first. Either order ends in the other, but some older servers do not survive
// a request that comes before `initialize`.
enum class Opening : std::uint8_t { modern_first, handshake_first };

// Agrees on a revision, and asks to hear of changes. If the server never answers the modern request,
// `opening` is changed for the next time.
net::Task<std::optional<ServerError>> greet(Transport& transport, Opening& opening, net::Waiter& waiter,
                                            TimePoint deadline);

struct Listing {
  ToolList tools;
  std::vector<std::string> left_out;  // "name: why"
  Duration fresh_for = 5min;
};

net::Task<Result<Listing, ServerError>> fetch_tools(Transport& transport, std::string_view server,
                                                    net::Waiter& waiter, TimePoint deadline);

Result<ToolResult, ServerError> read_outcome(const Message& response,
                                             const std::function<void(std::string&)>& redact);

}  // namespace sluice::mcp
