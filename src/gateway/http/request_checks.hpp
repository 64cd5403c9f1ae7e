#pragma once

#include <optional>

#include "gateway/http/forwarded.hpp"
#include "gateway/snapshot.hpp"
#include "sluice/core/failure.hpp"
#include "sluice/net/message.hpp"

namespace sluice::gateway {

// A loopback peer is no proof of a local user: it may be a tunnel, or a browser on a foreign page.
std::optional<Failure> check_host_and_origin(const Snapshot& snapshot, const net::MessageHead& request,
                                             const Forwarded& forwarded);

// For /admin, which only the dashboard may call from a browser, whatever allow_anonymous and allowed_origins
// say.
std::optional<Failure> check_own_page(const Snapshot& snapshot, const net::MessageHead& request,
                                      const Forwarded& forwarded);

// Whether the client and the Host that it named are both this machine's.
bool is_local_visit(const net::MessageHead& request, const Forwarded& forwarded);

// For an origin in allowed_origins.
void add_cors_headers(const config::Config& config, const net::MessageHead& request, Headers& response);

// The address at which the request reached Sluice or its front proxy: "https://sluice.example.com".
std::string own_origin(const config::Config& config, const net::MessageHead& request,
                       const Forwarded& forwarded);

// Only JSON is accepted, because a browser lets any page post the other types without a preflight.
std::optional<Failure> check_content_type(const net::MessageHead& request);

}  // namespace sluice::gateway
