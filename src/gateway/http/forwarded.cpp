#include "gateway/http/forwarded.hpp"

#include <algorithm>

#include "sluice/core/text.hpp"

namespace sluice::gateway {
namespace {

// Each proxy appends its value, to the same line or as a new line. The client may have made up the first
// ones.
std::vector<std::string_view> nearest_first(const Headers& headers, std::string_view name) {
  std::vector<std::string_view> values;
  for (std::size_t i = 0; i < headers.size(); ++i) {
    if (equals_ignoring_case(headers[i].name, name))
      std::ranges::copy(split_list(headers[i].value), std::back_inserter(values));
  }
  std::ranges::reverse(values);
  return values;
}

std::string_view nearest(const Headers& headers, std::string_view name) {
  const auto values = nearest_first(headers, name);
  return values.empty() ? "" : values.front();
}

std::optional<config::IpAddress> address_in(std::string_view hop) {
  const auto address = config::IpAddress::parse(hop);
  return address ? address : config::IpAddress::parse(hop.substr(0, hop.rfind(':')));
}

}  // namespace

Forwarded read_forwarded(const config::IpAddress& peer, const Headers& headers,
                         std::span<const config::IpRange> trusted_proxies) {
  const auto is_trusted = [&](const config::IpAddress& address) {
    return std::ranges::any_of(trusted_proxies, [&](const auto& range) { return range.contains(address); });
  };
  if (!is_trusted(peer)) return {.client = peer.str()};
  config::IpAddress client = peer;
  for (const std::string_view hop : nearest_first(headers, "x-forwarded-for")) {
    const auto address = address_in(hop);
    if (!address || !is_trusted(client)) break;
    client = *address;
  }
  return {client.str(), nearest(headers, "x-forwarded-proto"), nearest(headers, "x-forwarded-host")};
}

}  // namespace sluice::gateway
