#pragma once

#include <cstdint>
#include <string_view>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace sluice::wire {

// The compiler's own vectors, in the width that every 64-bit processor has.
struct NarrowVectors {
  using Bytes = unsigned char __attribute__((vector_size(16)));

  // `matches` has each byte all ones or all zeros.
  static std::uint32_t bit_for_each(const Bytes& matches) {
#ifdef __SSE2__
    return static_cast<std::uint32_t>(_mm_movemask_epi8(reinterpret_cast<__m128i>(matches)));
#else
    const Bytes bits = matches & Bytes{1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    using Words = std::uint64_t __attribute__((vector_size(16)));
    const Words sums = (reinterpret_cast<Words>(bits) * 0x0101010101010101U) >> 56;
    return static_cast<std::uint32_t>(sums[0] | (sums[1] << 8));
#endif
  }
};

struct StringEnd {
  std::uint32_t offset = 0;         // after the closing quote; 0 if there is none, or a raw control character
  bool may_have_surrogate = false;  // always true if the string has an escaped surrogate
};

// `opener` is the offset of the opening quote. The text must have a byte before that, and
// Buffer::padding readable bytes after its end.
using StringScanner = StringEnd (*)(std::string_view text, std::uint32_t opener);

StringEnd scan_string_portably(std::string_view text, std::uint32_t opener);
// The fastest implementation that this processor supports.
StringScanner best_string_scanner();

}  // namespace sluice::wire
