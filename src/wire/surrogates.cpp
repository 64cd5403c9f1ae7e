#include "sluice/wire/surrogates.hpp"

#include <algorithm>

#include "sluice/core/text.hpp"

namespace sluice::wire {
namespace {

constexpr std::size_t escape_size = 6;

enum class Half : std::uint8_t { none, high, low };

Half half_at(std::span<const char> json, std::size_t at) {
  if (at + escape_size > json.size() || json[at] != '\\' || json[at + 1] != 'u') return Half::none;
  const auto is_hex = [](char c) { return is_digit(c) || (to_lower(c) >= 'a' && to_lower(c) <= 'f'); };
  if (to_lower(json[at + 2]) != 'd' || !std::ranges::all_of(json.subspan(at + 3, 3), is_hex))
    return Half::none;
  const char second = to_lower(json[at + 3]);
  if (second < '8') return Half::none;
  return second < 'c' ? Half::high : Half::low;
}

}  // namespace

void mend_surrogates(std::span<char> json) {
  const std::string_view text(json.data(), json.size());
  for (std::size_t at = text.find('\\'); at != std::string_view::npos; at = text.find('\\', at)) {
    const Half half = half_at(json, at);
    if (half == Half::none) {
      at += 2;
    } else if (half == Half::high && half_at(json, at + escape_size) == Half::low) {
      at += 2 * escape_size;
    } else {
      std::string_view("fffd").copy(&json[at + 2], 4);
      at += escape_size;
    }
  }
}

}  // namespace sluice::wire
