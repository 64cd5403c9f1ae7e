#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sluice/core/result.hpp"
#include "sluice/core/time.hpp"

namespace sluice {

enum class ErrorCode : std::uint8_t {
  invalid_request,
  context_length_exceeded,
  invalid_api_key,
  budget_exceeded,
  forbidden,
  restricted,
  model_not_found,
  not_found,
  method_not_allowed,
  request_timeout,
  request_too_large,
  unsupported_encoding,
  upgrade_required,
  rate_limit_exceeded,
  client_closed,
  upstream_failed,
  upstream_circuit_open,
  model_disabled,
  overloaded,
  upstream_timeout,
  upstream_rejected,
  loop_detected,
  tool_not_found,
  internal_error,
};

std::string_view name_of(ErrorCode code);
int status_of(ErrorCode code);

// A provider's own error response, with secrets removed.
struct ProviderReply {
  int status = 0;
  std::string content_type;
  std::string body;  // empty when the client speaks another dialect
};

// The error that a client receives instead of an answer.
struct Failure {
  // The limit behind a 429, for the x-ratelimit-* headers.
  struct Limit {
    std::string_view unit;  // "requests" or "tokens"
    std::int64_t size = 0;
  };

  ErrorCode code = ErrorCode::invalid_request;
  std::string message;
  std::optional<Duration> retry_after;
  bool final = false;  // sending the same request again cannot help
  std::optional<Limit> limit;
  std::optional<ProviderReply> reply;  // with upstream_rejected
  std::string provider_type;           // the provider's name for the error, where it gave one
  std::string log_note;                // for the operator, where a request is turned away
  std::string own_words;               // where the message may quote a provider, the same without that

  const std::string& unquoted_message() const { return own_words.empty() ? message : own_words; }
  int status() const { return reply ? reply->status : status_of(code); }
};

}  // namespace sluice
