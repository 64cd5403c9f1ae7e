#pragma once

#include <optional>
#include <string>

#include "sluice/config/address.hpp"
#include "sluice/config/environment.hpp"

namespace sluice::config {

// An HTTP proxy for outbound connections.
struct Proxy {
  HostPort address;
  std::string authorization;  // the value of Proxy-Authorization, if it has credentials
  std::string variable;       // what to fix when it fails: "HTTPS_PROXY"

  bool operator==(const Proxy&) const = default;
};

struct Proxies {
  std::optional<Proxy> for_https;
  std::optional<Proxy> for_http;
  std::string no_proxy;

  // A loopback address never uses a proxy, since the proxy would connect to itself.
  std::optional<Proxy> for_url(const BaseUrl& url) const;
  // Whether NO_PROXY names it.
  bool exempts(const HostPort& server) const;
};

// For a command that reads no config. A variable that cannot be used is left out.
Proxies proxies_in(const Environment& environment);

}  // namespace sluice::config
