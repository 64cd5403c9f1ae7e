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
  // In Sluice's own words, so safe to log. It is a predicate, such as "exited with status 1".
  std::string cause;
  std::string server_message;  // the server's words, which may quote a call's arguments
  bool may_have_run = false;
  std::optional<Duration> retry_after;

  Failure as_failure(std::string_view server) const;
};

}  // namespace sluice::mcp
