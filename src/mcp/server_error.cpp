#include "sluice/mcp/server_error.hpp"

#include <fmt/format.h>

namespace sluice::mcp {

Failure ServerError::as_failure(std::string_view server) const {
  std::string message = fmt::format(R"(The MCP server "{}" {}.)", server, cause);
  if (!server_message.empty()) message += fmt::format(R"( It said: "{}".)", server_message);
  message += may_have_run ? " The tool may have run, so Sluice did not send the call again."
                          : " The tool did not run.";
  return {.code = kind == Kind::timed_out ? ErrorCode::upstream_timeout : ErrorCode::upstream_failed,
          .message = std::move(message),
          .retry_after = retry_after,
          .final = may_have_run};
}

}  // namespace sluice::mcp
