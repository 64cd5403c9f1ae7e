#include "sluice/savings/simulated_cache.hpp"

#include <algorithm>

namespace sluice::savings {

namespace {

// Anthropic's rule.
constexpr std::int64_t blocks_searched = 20;
constexpr std::size_t most_entries = 400'000;

}  // namespace

std::optional<Tokens> SimulatedCache::hit(std::uint64_t deployment, const Prompt& prompt,
                                          TimePoint now) const {
  const auto earlier = find(deployment + prompt.thread, now);
  if (earlier && earlier->history == prompt.history && prompt.first_mark - earlier->blocks < blocks_searched)
    return std::min(earlier->tokens, prompt.tokens);
  if (const auto prefix = prompt.prefix == 0 ? std::nullopt : find(deployment + prompt.prefix, now))
    return std::min(prefix->tokens, prompt.tokens);
  return prompt.conversation && find(deployment + *prompt.conversation, now) ? std::optional<Tokens>(0)
                                                                             : std::nullopt;
}

void SimulatedCache::put(std::uint64_t deployment, const Prompt& prompt, const routing::CacheEntry& life) {
  if (prompt.tokens == 0) return;
  if (entries_.size() >= next_sweep_) drop_expired(life.last_used);
  entries_.insert_or_assign(deployment + prompt.thread,
                            Entry{prompt.tokens, prompt.blocks, life.expires(), prompt.history});
  if (prompt.conversation)
    entries_.insert_or_assign(deployment + *prompt.conversation, Entry{.expires = life.expires()});
  if (prompt.prefix_tokens < routing::shortest_cached) return;
  // The first estimate is the best, since the prefix is then most of its prompt.
  const Entry prefix = find(deployment + prompt.prefix, life.last_used).value_or(Entry{prompt.prefix_tokens});
  entries_.insert_or_assign(deployment + prompt.prefix,
                            Entry{prefix.tokens, 0, std::max(prefix.expires, life.expires())});
}

std::optional<SimulatedCache::Entry> SimulatedCache::find(std::uint64_t key, TimePoint now) const {
  const auto found = entries_.find(key);
  return found != entries_.end() && now < found->second.expires ? std::optional(found->second) : std::nullopt;
}

// Answers are simulated as they end, so one that is still to come may have been sent a while ago.
void SimulatedCache::drop_expired(TimePoint now) {
  std::erase_if(entries_, [&](const auto& entry) { return entry.second.expires + 30min < now; });
  if (entries_.size() > most_entries / 2) entries_.clear();
  next_sweep_ = 1024 + 2 * entries_.size();
}

}  // namespace sluice::savings
