#pragma once

#include <algorithm>

#include "sluice/core/record.hpp"

namespace sluice::routing {

// Providers cache in steps of about this size, and cache nothing shorter.
inline constexpr Tokens shortest_cached = 1024;

// The tokens in the provider's cache after an attempt. A provider that charges for writes caches only what
// was marked; the others cache the whole input.
Tokens cacheable_after(const AttemptRecord& attempt);

// An hour, for the usual five minutes.
constexpr Duration long_lifetime_for(Duration lifetime) {
  return std::max<Duration>(lifetime, std::min<Duration>(12 * lifetime, 1h));
}

// What is known of the life of a prompt in a provider's cache.
struct CacheEntry {
  TimePoint sent;       // by the conversation's last turn
  TimePoint last_used;  // by that turn, or by a refresh
  Duration lifetime{};  // the model's usual one
  bool is_long = false;

  // A turn that writes nothing leaves the lifetime as it was.
  static CacheEntry after(const Usage& usage, TimePoint sent, Duration lifetime, bool was_long) {
    return {sent, sent, lifetime,
            usage.cache_write == 0 ? was_long : usage.cache_write_long >= usage.cache_write};
  }

  Duration own_lifetime() const { return is_long ? long_lifetime_for(lifetime) : lifetime; }
  TimePoint expires() const { return last_used + own_lifetime(); }
};

}  // namespace sluice::routing
