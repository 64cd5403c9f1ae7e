#include "sluice/core/random.hpp"

#include <random>

namespace sluice {

std::uint64_t random_number() {
  thread_local std::mt19937_64 engine = [] {
    std::random_device device;
    std::seed_seq seed{device(), device(), device(), device()};
    return std::mt19937_64(seed);
  }();
  return engine();
}

double random_fraction() {
  return static_cast<double>(random_number() >> 11) * 0x1p-53;
}

std::string random_id(std::string_view prefix) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string id;
  id.reserve(prefix.size() + 24);
  id = prefix;
  for (int half = 0; half < 2; ++half) {
    std::uint64_t bits = random_number();
    for (int i = 0; i < 12; ++i, bits >>= 4) id += digits[bits & 15];
  }
  return id;
}

}  // namespace sluice
