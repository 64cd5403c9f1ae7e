#pragma once

#include <algorithm>
#include <cstdint>

namespace sluice {

using Tokens = std::int64_t;

// No real count comes near this. Counts from outside are clamped to it, so sums cannot overflow.
inline constexpr Tokens most_tokens = 1'000'000'000;

// Tokens of one attempt, in one form for every dialect.
struct Usage {
  Tokens input = 0;  // all of it: fresh, read from the cache and written to it
  Tokens cached = 0;
  Tokens cache_write = 0;
  Tokens cache_write_long = 0;  // the part of cache_write that is kept for an hour or more
  Tokens output = 0;            // all of it, reasoning included
  Tokens reasoning = 0;

  // Some relays count the same tokens as both read and written.
  Tokens fresh() const { return std::max<Tokens>(0, input - cached - cache_write); }
  Tokens total() const { return input + output; }

  Usage& operator+=(const Usage& other) {
    input += other.input;
    cached += other.cached;
    cache_write += other.cache_write;
    cache_write_long += other.cache_write_long;
    output += other.output;
    reasoning += other.reasoning;
    return *this;
  }
  bool operator==(const Usage&) const = default;
};

// Code and English average about four bytes a token.
inline constexpr std::size_t bytes_per_token = 4;

constexpr Tokens estimate_tokens(std::size_t text_bytes) {
  return static_cast<Tokens>((text_bytes + bytes_per_token - 1) / bytes_per_token);
}

}  // namespace sluice
