#include <algorithm>
#include <cstring>

#include "sluice/core/text.hpp"
#include "sluice/wire/json.hpp"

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

// In "\\ud83d" the second backslash is itself escaped, and starts nothing.
bool starts_escape(std::span<const char> json, std::size_t at) {
  std::size_t run = 0;
  while (run < at && json[at - run - 1] == '\\') ++run;
  return run % 2 == 0;
}

constexpr std::size_t block_size = 128;

// Free of branches, so that the compiler checks many bytes at a time. Reads one byte past the block.
bool has_unicode_escape(const char* block) {
  unsigned char found = 0;
  for (std::size_t i = 0; i < block_size; ++i) {
    found |= static_cast<unsigned char>(-static_cast<int>(block[i] == '\\') &
                                        -static_cast<int>(block[i + 1] == 'u'));
  }
  return found != 0;
}

}  // namespace

void mend_surrogates(std::span<char> json) {
  std::size_t at = 0;
  while (at < json.size()) {
    if (at + block_size < json.size() && !has_unicode_escape(&json[at])) {
      at += block_size;
      continue;
    }
    const std::size_t block_end = std::min(at + block_size, json.size());
    while (at < block_end) {
      const void* backslash = std::memchr(&json[at], '\\', block_end - at);
      if (backslash == nullptr) {
        at = block_end;
        break;
      }
      at = static_cast<std::size_t>(static_cast<const char*>(backslash) - json.data());
      const Half half = half_at(json, at);
      if (half == Half::none || !starts_escape(json, at)) {
        ++at;
      } else if (half == Half::high && half_at(json, at + escape_size) == Half::low) {
        at += 2 * escape_size;
      } else {
        std::ranges::copy(std::string_view("fffd"), &json[at + 2]);
        at += escape_size;
      }
    }
  }
}

}  // namespace sluice::wire
