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

TEST(Text, PrintableKeepsOnlyWholeValidCharacters) {
  EXPECT_EQ(printable("aé李🚀\u00a0", 99), "aé李🚀\u00a0");
  EXPECT_EQ(printable("a李🚀", 7), "a李");
  EXPECT_EQ(printable("\t\x1b\x7f\xc2\x85", 99), " ????");
  // Overlong, a surrogate, beyond U+10FFFF, and cut short.
  EXPECT_EQ(printable("\xc0\xaf|\xed\xa0\x80|\xf4\x90\x80\x80|\xe6\x9d", 99), "??|???|????|??");
}

}  // namespace
}  // namespace sluice
