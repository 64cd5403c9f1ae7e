#include "sluice/mock/prompt_cache.hpp"

#include <algorithm>

namespace sluice::mock {

Usage PromptCache::use(const Prompt& prompt, const CacheSettings& settings, TimePoint now) {
  Tokens read = 0;
  std::vector<const Prefix*> to_write;
  for (std::size_t i = 0; i < prompt.size(); ++i) {
    if (prompt[i].mark == Mark::none) continue;
    const Prefix* found = read_back_from(prompt, i, now);
    if (found != nullptr) read = std::max(read, found->tokens);
    if (found != &prompt[i] && prompt[i].tokens >= settings.minimum) to_write.push_back(&prompt[i]);
  }

  // Only what lies beyond the longest hit is paid for as a write.
  Usage usage{.input = prompt.empty() ? 0 : prompt.back().tokens, .cached = read};
  for (const Prefix* prefix : to_write) {
    const bool is_long = prefix->mark == Mark::one_hour;
    const Duration lifetime = is_long ? settings.long_lifetime : settings.lifetime;
    entries_.put(prefix->hash, {lifetime, now + lifetime});
    usage.cache_write = std::max<Tokens>(0, prefix->tokens - read);
    if (is_long) usage.cache_write_long = usage.cache_write;
  }
  return usage;
}

const Prefix* PromptCache::read_back_from(const Prompt& prompt, std::size_t mark, TimePoint now) {
  for (std::size_t back = 0; back < look_back && back <= mark; ++back) {
    const Prefix& prefix = prompt[mark - back];
    const auto entry = entries_.get(prefix.hash);
    if (!entry || entry->expires <= now) continue;
    entries_.put(prefix.hash, {entry->lifetime, now + entry->lifetime});
    return &prefix;
  }
  return nullptr;
}

}  // namespace sluice::mock
