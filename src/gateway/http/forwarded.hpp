#pragma once

#include <span>
#include <string>

#include "sluice/config/ip_address.hpp"
#include "sluice/core/headers.hpp"

namespace sluice::gateway {

// A request as it reached the front proxy. What no trusted proxy vouches for is empty.
struct Forwarded {
  std::string client;  // the nearest address that is not a trusted proxy's
  std::string_view scheme;
  std::string_view host;
};

Forwarded read_forwarded(const config::IpAddress& peer, const Headers& headers,
                         std::span<const config::IpRange> trusted_proxies);

}  // namespace sluice::gateway
