#pragma once

#include <map>
#include <optional>

#include "sluice/dialect/warming.hpp"
#include "sluice/routing/cache_entry.hpp"
#include "sluice/savings/pause_history.hpp"

namespace sluice::savings {

// What the config and the model allow for one conversation.
struct WarmingTerms {
  config::KeepWarm setting;
  Duration lifetime{};
  std::optional<Rates> rates;
  bool can_refresh = false;
  bool can_buy_long = false;
};

struct WarmingSubject {
  const config::Model& model;
  dialect::Endpoint endpoint;
  Tokens input = 0;
  bool refuses_refresh = false;
  WallTime time;
  bool is_subagent = false;
};

WarmingTerms warming_terms(const config::KeepWarm& setting, const WarmingSubject& subject);

// A conversation's prompt between two turns.
struct IdlePrompt {
  routing::CacheEntry entry;
  Tokens cached = 0;
  Tokens uncached = 0;  // after the last mark, so each refresh pays for it in full
  bool awaits_tool = false;

  // Four minutes into the usual five, as Anthropic advises.
  TimePoint refresh_due() const;
};

// Nothing if the provider has cached none of it, or caches by itself for a time that is not known.
std::optional<IdlePrompt> idle_prompt(const routing::CacheEntry& entry, const AttemptRecord& attempt,
                                      const config::Model& model, bool awaits_tool);

// The decisions of keep_warm. The daemon, `sluice replay` and the traffic benchmark all run it. It reads no
// clock, and is not thread-safe.
class WarmingPolicy {
 public:
  void note(Duration lifetime, const SeenTurn& turn, TimePoint now);

  // Whether a prompt that is about to be written whole should get the longer lifetime. A conversation keeps
  // its lifetime while its cache lives, since no provider says what becomes of a prefix that has another.
  bool buys_long(const WarmingTerms& terms, TimePoint now);

  // Call it when the refresh is due.
  bool is_worth_refreshing(const WarmingTerms& terms, const IdlePrompt& prompt, TimePoint now);

 private:
  static constexpr std::size_t most_lifetimes = 8;

  PauseHistory& history_for(Duration lifetime);

  std::map<Duration, PauseHistory> histories_;
};

}  // namespace sluice::savings
