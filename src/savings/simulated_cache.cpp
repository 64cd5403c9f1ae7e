#include "sluice/savings/simulated_cache.hpp"

#include <algorithm>

namespace sluice::savings {

namespace {

// Anthropic's rule.
constexpr std::int64_t blocks_searched = 20;

}  // namespace

std::optional<Tokens> SimulatedCache::hit(std::uint64_t deployment, const Prompt& prompt,
                                          TimePoint now) const {
  const auto earlier = find(deployment + prompt.history, now);
  if (earlier && prompt.first_mark - earlier->blocks < blocks_searched)
    return std::min(earlier->tokens, prompt.tokens);
  if (const auto prefix = find(deployment + prompt.prefix, now))
    return std::min(prefix->tokens, prompt.tokens);
  return find(deployment + prompt.conversation, now) ? std::optional<Tokens>(0) : std::nullopt;
}

void SimulatedCache::put(std::uint64_t deployment, const Prompt& prompt, const routing::CacheEntry& life) {
  if (prompt.tokens == 0) return;
  entries_.put(deployment + prompt.history, {prompt.tokens, prompt.blocks, life.expires()});
  entries_.put(deployment + prompt.conversation, {.expires = life.expires()});
  if (prompt.prefix_tokens < routing::shortest_cached) return;
  // The first estimate is the best, since the prefix is then most of its prompt.
  const Entry prefix = find(deployment + prompt.prefix, life.last_used).value_or(Entry{prompt.prefix_tokens});
  entries_.put(deployment + prompt.prefix, {prefix.tokens, 0, std::max(prefix.expires, life.expires())});
}

std::optional<SimulatedCache::Entry> SimulatedCache::find(std::uint64_t key, TimePoint now) const {
  const auto entry = entries_.get(key);
  return entry && now < entry->expires ? entry : std::nullopt;
}

}  // namespace sluice::savings
