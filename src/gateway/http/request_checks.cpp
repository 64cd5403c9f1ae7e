#include "gateway/http/request_checks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sluice/core/text.hpp"

namespace sluice::gateway {
namespace {

Failure forbidden(std::string message) {
  return {.code = ErrorCode::forbidden, .message = std::move(message), .final = true};
}

bool is_loopback_host(std::string_view host) {
  const auto colon = host.rfind(':');
  if (colon != std::string_view::npos && colon > 0 && parse_integer(host.substr(colon + 1)))
    host = host.substr(0, colon);
  return host.empty() || config::is_loopback(host);
}

bool is_allowed(const config::Config& config, std::string_view origin) {
  return std::ranges::any_of(config.allowed_origins,
                             [&](const auto& one) { return equals_ignoring_case(one, origin); });
}

std::string_view host_of(const net::MessageHead& request, const Forwarded& forwarded) {
  return forwarded.host.empty() ? request.headers.get("host") : forwarded.host;
}

bool names_loopback(const net::MessageHead& request, const Forwarded& forwarded) {
  return is_loopback_host(request.headers.get("host")) && is_loopback_host(host_of(request, forwarded));
}

// With no keys, a name that an attacker points at this machine would be as good as its own.
bool has_trusted_host(const Snapshot& snapshot, const net::MessageHead& request, const Forwarded& forwarded) {
  return snapshot.requires_key() || names_loopback(request, forwarded);
}

bool has_own_origin(const net::MessageHead& request, const Forwarded& forwarded) {
  const auto is_own_under = [&](std::string_view scheme) {
    return (forwarded.scheme.empty() || equals_ignoring_case(forwarded.scheme, scheme)) &&
           equals_ignoring_case(request.headers.get("origin"),
                                fmt::format("{}://{}", scheme, host_of(request, forwarded)));
  };
  return is_own_under("http") || is_own_under("https");
}

}  // namespace

std::optional<Failure> check_host_and_origin(const Snapshot& snapshot, const net::MessageHead& request,
                                             const Forwarded& forwarded) {
  const bool host_is_trusted = has_trusted_host(snapshot, request, forwarded);
  if (!host_is_trusted && !snapshot.config().allow_anonymous) {
    return forbidden(fmt::format(
        R"(With no keys, Sluice answers only to a loopback Host, not "{}". Use 127.0.0.1, or create a key with `sluice keys create`.)",
        printable(host_of(request, forwarded), 80)));
  }
  if (!request.headers.has("origin")) return std::nullopt;
  const std::string_view origin = request.headers.get("origin");
  const bool is_own = host_is_trusted && has_own_origin(request, forwarded);
  if (is_own || is_allowed(snapshot.config(), origin)) return std::nullopt;
  return forbidden(
      fmt::format(R"(The Origin "{}" is not allowed. Add it to allowed_origins.)", printable(origin, 80)));
}

std::optional<Failure> check_own_page(const Snapshot& snapshot, const net::MessageHead& request,
                                      const Forwarded& forwarded) {
  if (!has_trusted_host(snapshot, request, forwarded)) {
    return forbidden(
        "With no keys, the dashboard answers only to a loopback Host. Use 127.0.0.1, or create a key with "
        "`sluice keys create NAME --scopes admin`.");
  }
  const std::string_view site = request.headers.get("sec-fetch-site");
  const bool is_foreign = site == "cross-site" || site == "same-site" ||
                          (request.headers.has("origin") && !has_own_origin(request, forwarded));
  if (is_foreign) return forbidden("No page but Sluice's own may use /admin, even one in allowed_origins.");
  return std::nullopt;
}

bool is_local_visit(const net::MessageHead& request, const Forwarded& forwarded) {
  return config::is_loopback(forwarded.client) && names_loopback(request, forwarded);
}

void add_cors_headers(const config::Config& config, const net::MessageHead& request, Headers& response) {
  if (config.allowed_origins.empty() || !is_allowed(config, request.headers.get("origin"))) return;
  response.add("Access-Control-Allow-Origin", request.headers.get("origin"));
  response.add("Access-Control-Expose-Headers", "*");
  response.add("Vary", "Origin");
  if (request.method != "OPTIONS") return;
  response.add("Access-Control-Allow-Methods", "GET, POST");
  response.add("Access-Control-Allow-Headers", request.headers.get("access-control-request-headers"));
  response.add("Access-Control-Max-Age", "600");
}

std::string own_origin(const config::Config& config, const net::MessageHead& request,
                       const Forwarded& forwarded) {
  const bool is_secure =
      forwarded.scheme.empty() ? config.tls.has_value() : equals_ignoring_case(forwarded.scheme, "https");
  return fmt::format("{}://{}", is_secure ? "https" : "http", host_of(request, forwarded));
}

std::optional<Failure> check_content_type(const net::MessageHead& request) {
  const std::string_view header = request.headers.get("content-type");
  const std::string type = to_lower(trim(header.substr(0, header.find(';'))));
  if (type.empty() || type == "application/json" || type.ends_with("+json")) return std::nullopt;
  return Failure{.message = "The body must be JSON, sent with Content-Type: application/json.",
                 .final = true};
}

}  // namespace sluice::gateway
