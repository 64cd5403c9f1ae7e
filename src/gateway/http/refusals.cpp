#include "refusals.hpp"

#include <fmt/format.h>

namespace sluice::gateway {

Failure waited_too_long(Waiting waiting, const limits::BlockingLimit& blocking_limit, Duration waited) {
  // A tool has effects, so its client must know that it had none.
  const std::string account =
      waiting == Waiting::tool_call
          ? fmt::format("The call waited {}, and did not run", format_duration(waited))
          : fmt::format("The request waited {}", format_duration(waited));
  return {.code = ErrorCode::rate_limit_exceeded,
          .message = fmt::format(
              "Sluice's rate limit was reached: {}. {}. Try again, or raise the limit or max_wait.",
              blocking_limit.description, account),
          .retry_after = blocking_limit.clears_at ? *blocking_limit.clears_at - Clock::now() : Duration(2s),
          .limit = Failure::Limit{blocking_limit.unit, blocking_limit.size}};
}

Failure queue_full() {
  return {.code = ErrorCode::overloaded,
          .message = "Too many requests are waiting. Try again, or raise max_waiting.",
          .retry_after = 2s};
}

Failure redis_away() {
  return {
      .code = ErrorCode::overloaded,
      .message = "Sluice cannot reach Redis, and cluster.redis.on_failure is refuse. GET /readyz says why.",
      .retry_after = 2s};
}

Failure ledger_unwritable() {
  return {.code = ErrorCode::overloaded,
          .message = "Sluice cannot write its ledger, and ledger.on_failure is refuse. GET /readyz says why.",
          .retry_after = 5s};
}

}  // namespace sluice::gateway
