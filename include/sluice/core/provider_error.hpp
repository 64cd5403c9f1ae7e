#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "sluice/core/failure.hpp"

namespace sluice {

// What went wrong in one attempt. The next step, the model's health and the log all follow from it.
enum class ProviderErrorKind : std::uint8_t {
  throttled,    // 429: wait
  unavailable,  // 5xx, no connection, a broken or senseless answer
  timed_out,
  stale_connection,  // a pooled connection had been closed by the provider
  key_refused,
  no_credit,
  unknown_model,
  overflow,     // the conversation exceeds the context window
  rejected,     // any other 4xx
  unsupported,  // this model cannot serve this request, though it may serve others
  cancelled,    // the client left, or Sluice is stopping
};

struct ProviderError {
  ProviderErrorKind kind = ProviderErrorKind::unavailable;
  std::string cause;    // in Sluice's own words, so safe to log: "HTTP 529"
  std::string message;  // the provider's words: may quote the prompt, so only for the client
  std::string type;     // the provider's name for the error
  std::optional<Duration> retry_after;
  std::optional<ProviderReply> reply;
  bool is_error_event = false;  // it came in a 200 response, in a form that clients treat as an error
};

}  // namespace sluice
