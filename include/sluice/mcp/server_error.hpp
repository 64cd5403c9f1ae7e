#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "sluice/core/failure.hpp"

namespace sluice::mcp {

// Why a server gave no answer.
struct ServerError {
  enum class Kind : std::uint8_t {
    disconnected,  // it ended, cannot be reached, or has forgotten the session
    bad_response,  // it answered, but not with a result
    timed_out,
    cancelled,
  };

  Kind kind = Kind::disconnected;
  std::string cause;  // in Sluice's own words, so safe to log. It follows a subject: "exited with status 1".
  std::string server_message;  // the server's own, which after a call may quote its arguments
  bool may_have_run = false;
  std::optional<Duration> retry_after;

  Failure as_failure(std::string_view server) const;
};

}  // namespace sluice::mcp
