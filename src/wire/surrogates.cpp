#include <algorithm>
#include <cstring>

#include "sluice/core/text.hpp"
#include "sluice/wire/json.hpp"

namespace sluice::wire {
namespace {

constexpr std::size_t escape_size = 6;
constexpr std::size_t block_size = 256;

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

// Passes over whole blocks in which no escape starts with "\ud". The inner loop
// is free of branches, so that the compiler checks many bytes at a time.
[[gnu::always_inline]] inline std::size_t skip_plain_blocks(std::span<const char> json, std::size_t at) {
  for (; at + block_size + 2 <= json.size(); at += block_size) {
    const char* block = json.data() + at;
    unsigned char found = 0;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < block_size; ++i) {
      const int all_three = -static_cast<int>(block[i] == '\\') & -static_cast<int>(block[i + 1] == 'u') &
                            -static_cast<int>((block[i + 2] | 0x20) == 'd');
      found |= static_cast<unsigned char>(all_three);
    }
    if (found != 0) break;
  }
  return at;
}

#ifdef __x86_64__
[[gnu::target("avx2")]] std::size_t skip_with_avx2(std::span<const char> json, std::size_t at) {
  return skip_plain_blocks(json, at);
}
#endif

std::size_t next_suspect_block(std::span<const char> json, std::size_t at) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return skip_with_avx2(json, at);
#endif
  return skip_plain_blocks(json, at);
}

// Mends the escapes that start before `end`, and returns where to go on.
std::size_t mend_block(std::span<char> json, std::size_t at, std::size_t end) {
  while (at < end) {
    const void* backslash = std::memchr(&json[at], '\\', end - at);
    if (backslash == nullptr) return end;
    at = static_cast<std::size_t>(static_cast<const char*>(backslash) - json.data());
    const Half half = half_at(json, at);
    if (half == Half::none || !starts_escape(json, at)) {
      ++at;
    } else if (half == Half::high && half_at(json, at + escape_size) == Half::low) {
      at += 2 * escape_size;
    } else {
      std::string_view("fffd").copy(&json[at + 2], 4);
      at += escape_size;
    }
  }
  return at;
}

}  // namespace

void mend_surrogates(std::span<char> json) {
  for (std::size_t at = 0; at < json.size();) {
    at = next_suspect_block(json, at);
    at = mend_block(json, at, std::min(at + block_size, json.size()));
  }
}

}  // namespace sluice::wire
