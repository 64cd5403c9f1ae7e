#pragma once

#include <cstdint>
#include <vector>

#include "sluice/core/recent_map.hpp"
#include "sluice/core/time.hpp"
#include "sluice/core/usage.hpp"

namespace sluice::mock {

enum class Mark : std::uint8_t { none, five_minutes, one_hour };

// A prompt from its start to the end of one block.
struct Prefix {
  std::uint64_t hash = 0;
  Tokens tokens = 0;
  Mark mark = Mark::none;
};

// One for each block, in order.
using Prompt = std::vector<Prefix>;

struct CacheSettings {
  Tokens minimum = 1024;  // a shorter prefix is not written
  Duration lifetime = 5min;
  Duration long_lifetime = 1h;
};

// Anthropic's prompt cache, as it is documented. Not thread-safe; time is an argument.
class PromptCache {
 public:
  // How many blocks the cache searches back from a mark, including the marked one.
  static constexpr std::size_t look_back = 20;
  // The cache keeps at least this many of the most recently used entries, and at most twice as many.
  static constexpr std::size_t entries_kept = 100'000;

  // Reads the longest prefix that a mark can find, writes at each mark, and returns the input to bill.
  Usage use(const Prompt& prompt, const CacheSettings& settings, TimePoint now);

 private:
  struct Entry {
    Duration lifetime;
    TimePoint expires;
  };

  // Returns null on a miss. A hit renews the entry's lifetime.
  const Prefix* read_back_from(const Prompt& prompt, std::size_t mark, TimePoint now);

  RecentMap<std::uint64_t, Entry> entries_{entries_kept};
};

}  // namespace sluice::mock
