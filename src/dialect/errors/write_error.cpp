#include "../responses/responses.hpp"
#include "sluice/core/json_value.hpp"
#include "sluice/dialect/errors.hpp"

namespace sluice::dialect {
namespace {

std::string_view error_type(const Failure& failure) {
  if (!failure.provider_type.empty()) return failure.provider_type;
  switch (failure.status()) {
    case 401: return "authentication_error";
    case 402: return "billing_error";
    case 403: return "permission_error";
    case 404: return "not_found_error";
    case 413: return "request_too_large";
    case 429: return "rate_limit_error";
    case 503:
    case 529: return "overloaded_error";
    case 504: return "timeout_error";
    default: return failure.status() < 500 ? "invalid_request_error" : "api_error";
  }
}

std::string_view google_status(int status) {
  switch (status) {
    case 401: return "UNAUTHENTICATED";
    case 403: return "PERMISSION_DENIED";
    case 404: return "NOT_FOUND";
    case 402:
    case 429: return "RESOURCE_EXHAUSTED";
    default: return status < 500 ? "INVALID_ARGUMENT" : "UNAVAILABLE";
  }
}

// Google's SDKs find a bare error only if it is all that one read returns, as it is before any answer. Newer
// ones also find an event. The others fail on bare JSON at the end, unless a blank line follows it.
std::string gemini_error_events(const std::string& body, StreamStage stage) {
  return (stage == StreamStage::in_answer ? "data: " + body + "\r\n\r\n" : "") + body + '\n';
}

// Gemini CLI reads this in place of Retry-After, and gives up on a wait of minutes.
JsonValue retry_info(Duration wait) {
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(std::min(wait, longest_retry_after));
  return JsonValue::object({{"@type", "type.googleapis.com/google.rpc.RetryInfo"},
                            {"retryDelay", std::to_string(seconds.count()) + 's'}});
}

}  // namespace

std::string error_body(Dialect client, const Failure& failure) {
  if (client == Dialect::gemini) {
    JsonValue error = JsonValue::object({{"code", failure.status()},
                                         {"message", failure.message},
                                         {"status", google_status(failure.status())}});
    if (failure.retry_after && failure.code == ErrorCode::rate_limit_exceeded)
      error.add("details", JsonValue::array({retry_info(*failure.retry_after)}));
    return JsonValue::object({{"error", error}}).text();
  }
  if (client == Dialect::anthropic) {
    const JsonValue error = JsonValue::object(
        {{"type", error_type(failure)}, {"code", name_of(failure.code)}, {"message", failure.message}});
    return JsonValue::object({{"type", "error"}, {"error", error}}).text();
  }
  const JsonValue error = JsonValue::object({{"message", failure.message},
                                             {"type", error_type(failure)},
                                             {"param", nullptr},
                                             {"code", name_of(failure.code)}});
  return JsonValue::object({{"error", error}}).text();
}

std::string error_event(Dialect client, const Failure& failure, StreamStage stage) {
  switch (client) {
    case Dialect::responses: return responses::failure_events(failure);
    case Dialect::anthropic: return "event: error\ndata: " + error_body(client, failure) + "\n\n";
    case Dialect::gemini: return gemini_error_events(error_body(client, failure), stage);
    case Dialect::openai: break;
  }
  return "data: " + error_body(client, failure) + "\n\n";
}

std::string_view keepalive_event(Dialect client, StreamStage stage) {
  if (client == Dialect::anthropic) return "event: ping\ndata: {\"type\":\"ping\"}\n\n";
  // The SDK in Gemini CLI reads no event after a comment.
  if (client == Dialect::gemini) return "\n";
  // Not ": ping", at which Continue stops reading.
  if (client != Dialect::responses) return ": keep-alive\n\n";
  // Codex counts only data events as activity, and OpenAI's SDK accepts none before a response.created. The
  // SDK lets the answer's own response.created replace this one.
  if (stage == StreamStage::in_answer) return "event: keepalive\ndata: {\"type\":\"keepalive\"}\n\n";
  return "event: response.created\n"
         R"(data: {"type":"response.created","sequence_number":0,"response":{"id":"resp_waiting",)"
         R"("object":"response","created_at":0,"model":"","status":"queued","output":[]}})"
         "\n\n";
}

}  // namespace sluice::dialect
