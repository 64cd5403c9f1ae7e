#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sluice/config/address.hpp"

namespace sluice::config {

// IPv4 is kept in its mapped form, which is also how a dual-stack listener sees such a peer.
struct IpAddress {
  std::array<std::uint8_t, 16> bytes{};

  static std::optional<IpAddress> parse(std::string_view text);
  std::string str() const;
};

struct IpRange {
  IpAddress first;
  std::size_t prefix_bits = 0;

  // "10.0.0.0/8", "fd00::/8" or one address.
  static std::optional<IpRange> parse(std::string_view text);
  bool contains(const IpAddress& address) const;
};

struct ListenerTls {
  std::string cert_file;
  std::string key_file;
};

// An HTTP proxy on the way out.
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

}  // namespace sluice::config
