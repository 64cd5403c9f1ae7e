#include "sluice/core/text.hpp"

#include <gtest/gtest.h>

#include <random>

namespace sluice {
namespace {

// With few letters, near misses are everywhere.
TEST(Text, IsFoundWhereThePlainSearchFindsIt) {
  std::mt19937 random(1);
  const auto some_text = [&](std::size_t longest, std::size_t letters) {
    std::string text(random() % (longest + 1), ' ');
    for (char& letter : text) letter = "a\xe9zq-"[random() % letters];
    return text;
  };
  for (int round = 0; round < 5'000; ++round) {
    const std::size_t letters = 2 + random() % 4;
    const std::string needle = some_text(round % 2 == 0 ? 6 : 40, letters);
    std::string text = some_text(round % 3 == 0 ? 20 : 900, letters);
    if (random() % 2 == 0) text.insert(random() % (text.size() + 1), needle);
    ASSERT_EQ(find_text(text, needle), text.find(needle)) << needle << " in " << text;
  }
}

}  // namespace
}  // namespace sluice
