#include "sluice/savings/warming_policy.hpp"

#include <algorithm>

namespace sluice::savings {

namespace {

using Mode = config::KeepWarm::Mode;

// A refresh takes a row and a place in the limits, which is counted as this much.
constexpr Money overhead_of_refresh = Money::from_nanos(100'000);
// The longer lifetime is paid for in advance, and refreshes only when a pause comes. So it must be this much
// cheaper than they are, which the assumed traffic alone does not make it.
constexpr double margin_for_long = 1.05;
// No forecast is trusted further than this many refreshes ahead.
constexpr int most_refreshes_ahead = 40;

double amount(Money money) {
  return static_cast<double>(money.nanos());
}

Duration refresh_interval(Duration lifetime) {
  return lifetime - std::min<Duration>(lifetime / 5, 5min);
}

struct Stakes {
  Duration lifetime;
  double miss;  // what a write costs beyond a read
  double refresh;
};

// The most that further refreshes are expected to gain, if they stop at the best moment. The last use was
// `idle` after the turn. A refresh may pay only together with later ones, so the search does not stop at a
// loss.
double gain_of_refreshing(const PauseForecast& pause, const Stakes& stakes, Duration idle) {
  const Duration interval = refresh_interval(stakes.lifetime);
  double gain = 0;
  double best = 0;
  for (int count = 0; count < most_refreshes_ahead && idle < pause.horizon(); ++count, idle += interval) {
    const double rescued =
        pause.reused_by(idle + interval + stakes.lifetime) - pause.reused_by(idle + stakes.lifetime);
    gain += rescued * stakes.miss - pause.chance_to_last(idle + interval) * stakes.refresh;
    best = std::max(best, gain);
  }
  return best;
}

// For each token of an average turn's prompt, beyond reading it.
double expected_cost(const TrafficForecast& traffic, const WarmingTerms& terms, const Rates& rates,
                     bool is_long) {
  const Stakes stakes{is_long ? routing::long_lifetime_for(terms.lifetime) : terms.lifetime,
                      amount((is_long ? rates.cache_write_long : rates.cache_write) - rates.cached_input),
                      amount(rates.cached_input)};
  const auto cost_of_pause = [&](const PauseForecast& pause) {
    const double lost = pause.reused_by(pause.horizon()) - pause.reused_by(stakes.lifetime);
    return lost * stakes.miss - (terms.can_refresh ? gain_of_refreshing(pause, stakes, Duration::zero()) : 0);
  };
  return traffic.growth * stakes.miss + traffic.share_for_tool * cost_of_pause(traffic.for_tool) +
         (1 - traffic.share_for_tool) * cost_of_pause(traffic.for_person);
}

}  // namespace

WarmingTerms warming_terms(const config::KeepWarm& setting, const WarmingSubject& subject) {
  const config::Model& model = subject.model;
  WarmingTerms terms{.setting = setting, .lifetime = model.quirks.cache_lifetime};
  if (model.price) terms.rates = model.price->quote(subject.input, {}, subject.time).rates;
  // With no price, only a fixed time says that it is wanted. With no discount, nothing can be saved.
  const bool may_pay =
      terms.rates ? terms.rates->cached_input < terms.rates->cache_write : setting.mode == Mode::fixed;
  if (!setting.is_on() || !may_pay) return terms;

  terms.can_refresh = !subject.refuses_refresh &&
                      dialect::refresh_style(subject.endpoint, model) != config::CacheRefresh::none;
  // A subagent waits for no person, and a price that lacks cache_write_1h would book too little.
  terms.can_buy_long = (!subject.is_subagent || setting.mode == Mode::fixed) &&
                       dialect::takes_cache_marks(subject.endpoint, model) &&
                       (!terms.rates || terms.rates->cache_write_long > terms.rates->cache_write);
  return terms;
}

TimePoint IdlePrompt::refresh_due() const {
  return entry.last_used + refresh_interval(entry.own_lifetime());
}

std::optional<IdlePrompt> idle_prompt(const routing::CacheEntry& entry, const AttemptRecord& attempt,
                                      const config::Model& model, bool awaits_tool) {
  const Tokens cached = routing::cacheable_after(attempt);
  const bool has_known_lifetime = attempt.usage.cache_write > 0 || model.quirks.cache_refresh ||
                                  (attempt.rates && attempt.rates->cache_write > attempt.rates->input);
  if (cached == 0 || !has_known_lifetime) return std::nullopt;
  return IdlePrompt{entry, cached, std::max<Tokens>(0, attempt.usage.input - cached), awaits_tool};
}

void WarmingPolicy::note(Duration lifetime, const SeenTurn& turn, TimePoint now) {
  history_for(lifetime).note(turn, now);
}

bool WarmingPolicy::buys_long(const WarmingTerms& terms, TimePoint now) {
  if (!terms.can_buy_long) return false;
  if (terms.setting.mode == Mode::fixed || !terms.rates)
    return !terms.can_refresh && terms.setting.span > terms.lifetime;
  const TrafficForecast& traffic = history_for(terms.lifetime).forecast(now);
  const double margin = terms.can_refresh ? margin_for_long : 1;
  return margin * expected_cost(traffic, terms, *terms.rates, true) <
         expected_cost(traffic, terms, *terms.rates, false);
}

bool WarmingPolicy::is_worth_refreshing(const WarmingTerms& terms, const IdlePrompt& prompt, TimePoint now) {
  const routing::CacheEntry& entry = prompt.entry;
  if (!terms.can_refresh || now >= entry.expires()) return false;
  const bool is_within_span = entry.expires() < entry.sent + terms.setting.span;
  if (!terms.rates) return is_within_span;

  const Usage read{.input = prompt.cached + prompt.uncached, .cached = prompt.cached};
  const Usage written{.input = read.input,
                      .cache_write = prompt.cached,
                      .cache_write_long = entry.is_long ? prompt.cached : 0};
  const Money refresh = cost_of(read, *terms.rates);
  const Money miss = cost_of(written, *terms.rates) - refresh;
  if (terms.setting.mode == Mode::fixed) return is_within_span && refresh < miss;
  const Stakes stakes{entry.own_lifetime(), amount(miss), amount(refresh + overhead_of_refresh)};
  const TrafficForecast& traffic = history_for(terms.lifetime).forecast(now);
  return gain_of_refreshing(prompt.awaits_tool ? traffic.for_tool : traffic.for_person, stakes,
                            entry.last_used - entry.sent) > 0;
}

PauseHistory& WarmingPolicy::history_for(Duration lifetime) {
  if (histories_.size() == most_lifetimes && !histories_.contains(lifetime))
    histories_.erase(histories_.begin());
  return histories_.try_emplace(lifetime, lifetime).first->second;
}

}  // namespace sluice::savings
