#include "sluice/mcp/trouble.hpp"

#include <fmt/format.h>

namespace sluice::mcp {

Failure Trouble::as_failure(std::string_view server) const {
  std::string message = fmt::format(R"(The MCP server "{}" {}.)", server, cause);
  if (!words.empty()) message += fmt::format(R"( It said: "{}".)", words);
  message += may_have_run ? " The tool may have run, so Sluice did not send the call again."
                          : " The tool did not run.";
  return {.code = kind == Kind::timed_out ? ErrorCode::upstream_timeout : ErrorCode::upstream_failed,
          .message = std::move(message),
          .retry_after = retry_after,
          .final = may_have_run};
}

}  // namespace sluice::mcp
