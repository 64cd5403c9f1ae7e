#include <fmt/format.h>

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
    case 503: return "overloaded_error";
    case 504: return "timeout_error";
    default: return failure.status() < 500 ? "invalid_request_error" : "api_error";
  }
}

}  // namespace

std::string error_body(Dialect /*client*/, const Failure& failure) {
  return fmt::format(R"({{"error":{{"message":{},"type":{},"param":null,"code":"{}"}}}})",
                     quote(failure.message), quote(error_type(failure)), name_of(failure.code));
}

std::string error_event(Dialect client, const Failure& failure) {
  return fmt::format("data: {}\n\n", error_body(client, failure));
}

std::string_view keepalive_event(Dialect /*client*/) {
  // Not ": ping", at which Continue stops reading.
  return ": keep-alive\n\n";
}

}  // namespace sluice::dialect
