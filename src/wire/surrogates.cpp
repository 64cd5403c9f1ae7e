#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <numeric>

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

using Bytes16 = char __attribute__((vector_size(16)));
using Bytes32 = char __attribute__((vector_size(32)));

// Passes over whole blocks in which no escape starts with "\ud", many bytes at a time.
template <class Bytes>
[[gnu::always_inline]] inline std::size_t skip_plain_blocks(std::span<const char> json, std::size_t at) {
  for (; at + block_size + 2 <= json.size(); at += block_size) {
    decltype(Bytes{} == 0) found{};
#pragma GCC unroll 8
    for (std::size_t i = at; i < at + block_size; i += sizeof(Bytes)) {
      Bytes first;
      Bytes second;
      Bytes third;
      std::memcpy(&first, &json[i], sizeof first);
      std::memcpy(&second, &json[i + 1], sizeof second);
      std::memcpy(&third, &json[i + 2], sizeof third);
      found |= (first == '\\') & (second == 'u') & ((third | 0x20) == 'd');
    }
    std::array<std::uint64_t, sizeof(Bytes) / 8> words{};
    std::memcpy(words.data(), &found, sizeof found);
    if (std::reduce(words.begin(), words.end(), std::uint64_t{0}, std::bit_or()) != 0) break;
  }
  return at;
}

#ifdef __x86_64__
[[gnu::target("avx2")]] std::size_t skip_with_avx2(std::span<const char> json, std::size_t at) {
  return skip_plain_blocks<Bytes32>(json, at);
}
#endif

std::size_t next_suspect_block(std::span<const char> json, std::size_t at) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return skip_with_avx2(json, at);
#endif
  return skip_plain_blocks<Bytes16>(json, at);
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
