#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>

namespace sluice {

// `names` are in the order of the enumeration, which starts at 0.
template <class Enum>
std::optional<Enum> enum_named(std::string_view name, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

}  // namespace sluice
