#include "json_string.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "sluice/core/buffer.hpp"

// An agent's request is mostly long strings of code, full of escapes. The scan reads many bytes at a time,
// and an ordinary escape does not even cost a branch.
namespace sluice::wire {
namespace {

// Prefetches past the end of most strings. Otherwise the indexer would stall on each cache line that follows.
constexpr std::size_t prefetch_distance = 1024;

// The bytes that need a closer look: a control character, the "d" of "\ud", and a quote, unless exactly one
// backslash comes before it.
template <class Vectors>
[[gnu::always_inline]] inline std::uint32_t stops_at(const char* block) {
  using Bytes = typename Vectors::Bytes;
  Bytes bytes;
  Bytes one_back;
  Bytes two_back;
  std::memcpy(&bytes, block, sizeof(Bytes));
  std::memcpy(&one_back, block - 1, sizeof(Bytes));
  std::memcpy(&two_back, block - 2, sizeof(Bytes));
  const auto escape_two_back = two_back == '\\';
  const auto quote = (bytes == '"') & ~((one_back == '\\') & ~escape_two_back);
  const auto surrogate = escape_two_back & (one_back == 'u') & ((bytes | 0x20) == 'd');
  const auto stops = reinterpret_cast<Bytes>(quote | surrogate | (bytes < ' '));
  return Vectors::bit_for_each(stops);
}

bool is_escaped(std::string_view text, std::size_t at) {
  std::size_t backslashes = 0;
  while (text[at - backslashes - 1] == '\\') ++backslashes;
  return backslashes % 2 == 1;
}

template <class Vectors>
[[gnu::always_inline]] inline StringEnd scan_string(std::string_view text, std::uint32_t opener) {
  constexpr std::size_t width = sizeof(typename Vectors::Bytes);
  static_assert(Buffer::padding >= 2 * width);
  bool may_have_surrogate = false;
  for (std::size_t block = opener + 1; block < text.size(); block += 2 * width) {
    __builtin_prefetch(text.data() + std::min(block + prefetch_distance, text.size()));
    std::uint64_t stops = stops_at<Vectors>(text.data() + block + width);
    for (stops = (stops << width) | stops_at<Vectors>(text.data() + block); stops != 0; stops &= stops - 1) {
      const std::size_t stop = block + static_cast<std::size_t>(std::countr_zero(stops));
      if (stop >= text.size() || static_cast<unsigned char>(text[stop]) < ' ') return {};
      if (text[stop] != '"') {
        may_have_surrogate = true;
      } else if (!is_escaped(text, stop)) {
        return {static_cast<std::uint32_t>(stop + 1), may_have_surrogate};
      }
    }
  }
  return {};
}

#ifdef __x86_64__
struct WideVectors {
  using Bytes = unsigned char __attribute__((vector_size(32)));

  [[gnu::target("avx2")]] static std::uint32_t bit_for_each(const Bytes& matches) {
    return static_cast<std::uint32_t>(_mm256_movemask_epi8(reinterpret_cast<__m256i>(matches)));
  }
};

[[gnu::target("avx2"), gnu::flatten]] StringEnd scan_string_with_avx2(std::string_view text,
                                                                      std::uint32_t opener) {
  return scan_string<WideVectors>(text, opener);
}
#endif

}  // namespace

StringEnd scan_string_portably(std::string_view text, std::uint32_t opener) {
  return scan_string<NarrowVectors>(text, opener);
}

StringScanner best_string_scanner() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return scan_string_with_avx2;
#endif
  return scan_string_portably;
}

}  // namespace sluice::wire
