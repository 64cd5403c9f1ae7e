#pragma once

#include <optional>
#include <unordered_map>

#include "sluice/routing/cache_entry.hpp"

namespace sluice::savings {

// What providers have in their caches, as far as rows can tell. Each deployment has a cache of its own.
class SimulatedCache {
 public:
  struct Prompt {
    std::optional<std::uint64_t> conversation;
    std::uint64_t prefix = 0;
    std::uint64_t thread = 0;
    std::uint64_t history = 0;  // the same for as long as each turn begins with the last
    Tokens prefix_tokens = 0;
    Tokens tokens = 0;  // that can be cached
    std::int64_t blocks = 0;
    std::int64_t first_mark = 0;  // the block from which the provider searches back for an earlier turn
  };

  // The tokens that the prompt would read. Nothing if the deployment has not seen its conversation lately.
  std::optional<Tokens> hit(std::uint64_t deployment, const Prompt& prompt, TimePoint now) const;
  void put(std::uint64_t deployment, const Prompt& prompt, const routing::CacheEntry& life);

 private:
  struct Entry {
    Tokens tokens = 0;
    std::int64_t blocks = 0;
    TimePoint expires;
    std::uint64_t history = 0;
  };

  std::optional<Entry> find(std::uint64_t key, TimePoint now) const;
  void drop_expired(TimePoint now);

  std::unordered_map<std::uint64_t, Entry> entries_;
  std::size_t next_sweep_ = 0;  // a size
};

}  // namespace sluice::savings
