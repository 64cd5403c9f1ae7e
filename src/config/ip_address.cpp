#include "sluice/config/ip_address.hpp"

#include <arpa/inet.h>

#include <algorithm>

#include "sluice/core/text.hpp"

namespace sluice::config {
namespace {

constexpr std::array<std::uint8_t, 12> ipv4_prefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};

bool bit_at(const IpAddress& address, std::size_t index) {
  return ((address.bytes.at(index / 8) >> (7 - index % 8)) & 1) != 0;
}

}  // namespace

std::optional<IpAddress> IpAddress::parse(std::string_view text) {
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  const std::string terminated(text);
  IpAddress address;
  if (inet_pton(AF_INET6, terminated.c_str(), address.bytes.data()) == 1) return address;
  std::ranges::copy(ipv4_prefix, address.bytes.begin());
  if (inet_pton(AF_INET, terminated.c_str(), &address.bytes[ipv4_prefix.size()]) == 1) return address;
  return std::nullopt;
}

std::string IpAddress::str() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  if (std::equal(ipv4_prefix.begin(), ipv4_prefix.end(), bytes.begin()))
    return inet_ntop(AF_INET, &bytes[ipv4_prefix.size()], text.data(), text.size());
  return inet_ntop(AF_INET6, bytes.data(), text.data(), text.size());
}

std::optional<IpRange> IpRange::parse(std::string_view text) {
  const auto slash = text.find('/');
  const auto first = IpAddress::parse(text.substr(0, slash));
  const std::int64_t width = text.find(':') == std::string_view::npos ? 32 : 128;
  const auto bits = slash == std::string_view::npos ? width : parse_integer(text.substr(slash + 1));
  if (!first || !bits || *bits < 0 || *bits > width) return std::nullopt;
  return IpRange{*first, static_cast<std::size_t>(128 - width + *bits)};
}

bool IpRange::contains(const IpAddress& address) const {
  const std::size_t whole_bytes = prefix_bits / 8;
  if (!std::equal(first.bytes.begin(), first.bytes.begin() + whole_bytes, address.bytes.begin()))
    return false;
  for (std::size_t index = whole_bytes * 8; index < prefix_bits; ++index) {
    if (bit_at(first, index) != bit_at(address, index)) return false;
  }
  return true;
}

}  // namespace sluice::config
