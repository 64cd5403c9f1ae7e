#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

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

}  // namespace sluice::config
