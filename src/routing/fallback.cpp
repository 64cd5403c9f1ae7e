#include "sluice/routing/fallback.hpp"

#include <algorithm>

namespace sluice::routing {
namespace {

using State = Standing::State;

constexpr Duration first_backoff = 250ms;
constexpr std::int64_t most_doublings = 4;
constexpr Duration most_jitter = 50ms;
constexpr Duration probe_recheck = 1s;

Duration scaled(Duration duration, double factor) {
  return std::chrono::duration_cast<Duration>(duration * factor);
}

bool is_hosted_alike(const config::Model& a, const config::Model& b) {
  if (a.upstream_name != b.upstream_name || a.dialects != b.dialects) return false;
  const std::optional<config::Hosting>& first = a.provider->hosting;
  const std::optional<config::Hosting>& second = b.provider->hosting;
  if (first && second) return first->cloud == second->cloud && first->bedrock_api == second->bedrock_api;
  return a.provider == b.provider;
}

}  // namespace

Fallback::Fallback(config::Chain chain, const config::Policy& policy, TimePoint arrived)
    : chain_(std::move(chain)), policy_(&policy), arrived_(arrived), entries_(chain_.size()) {
  for (std::size_t i = 1; i < chain_.size(); ++i)
    entries_[i].group = chain_[i]->name == chain_[i - 1]->name ? entries_[i - 1].group : i;
}

bool Fallback::is_retry(std::size_t model) const {
  return entries_[model].last_error == ProviderErrorKind::unavailable;
}

Fallback::Step Fallback::next(std::span<const Standing> standings, TimePoint now, Duration wait_left,
                              double jitter) {
  if (rejection_is_final_ || has_passed_a_bound_ || (!history_.empty() && now > last_start()))
    return GiveUp{};
  Try ready;
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    // A back-off that would pass max_wait is shortened, so that the retry still happens.
    entries_[i].not_before = std::min(entries_[i].not_before, now + wait_left);
    if (standings[i].state == State::disabled && standings[i].ready_at > now + wait_left)
      entries_[i].out = entries_[i].is_disabled = true;
    if (entries_[i].out) continue;
    const TimePoint back_at = standings[i].state == State::being_probed
                                  ? now + probe_recheck
                                  : std::max(entries_[i].not_before, standings[i].ready_at);
    if (back_at <= now) {
      ready.models.push_back(i);
    } else {
      ready.reconsider_at = std::min(ready.reconsider_at, back_at);
    }
  }
  if (ready.models.empty()) return sleep_or_give_up(standings, now, wait_left, jitter);
  std::ranges::sort(ready.models, {}, [&](std::size_t i) {
    return std::tuple(has_waited_ ? 0 : entries_[i].pass, standings[i].demoted,
                      entries_[i].group != entries_[preferred_].group, i);
  });
  return ready;
}

Fallback::Step Fallback::sleep_or_give_up(std::span<const Standing> standings, TimePoint now,
                                          Duration wait_left, double jitter) const {
  TimePoint earliest = never;
  std::size_t first_ready = 0;
  std::optional<std::size_t> probed;
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    if (entries_[i].out) continue;
    const TimePoint ready_at = std::max(entries_[i].not_before, standings[i].ready_at);
    if (standings[i].state == State::being_probed) {
      probed = i;
    } else if (ready_at < earliest) {
      earliest = ready_at;
      first_ready = i;
    }
  }
  const TimePoint latest = std::min(now + wait_left, last_start());
  if (earliest <= latest)
    return Sleep{std::min(latest, earliest + scaled(most_jitter, jitter)), probed.has_value(), first_ready};
  if (probed && latest > now) return Sleep{latest, true, *probed};
  return GiveUp{};
}

void Fallback::record(std::size_t model, ProviderError error, Circumstances circumstances, TimePoint now,
                      double jitter) {
  Entry& entry = entries_[model];
  const ProviderErrorKind kind = error.kind;
  entry.last_error = kind;
  has_waited_ = false;
  if (kind == ProviderErrorKind::repaired) {
    // A model that may take the request whole is tried first.
    if (circumstances.repair_loses_content) ++entry.pass;
    return;
  }
  history_.add({chain_[model].get(), std::move(error), circumstances.translated});

  const bool is_about_the_key = kind == ProviderErrorKind::throttled ||
                                kind == ProviderErrorKind::key_refused ||
                                kind == ProviderErrorKind::no_credit;
  if (is_about_the_key && circumstances.has_another_key &&
      ++entry.keys_tried < chain_[model]->provider->keys.size())
    return;
  if (kind == ProviderErrorKind::stale_connection && !std::exchange(entry.met_stale_connection, true)) return;

  const bool is_temporary = kind == ProviderErrorKind::throttled || kind == ProviderErrorKind::unavailable ||
                            kind == ProviderErrorKind::model_failed;
  entry.out = !is_temporary || entry.pass >= policy_->retries;
  entry.keys_tried = 0;
  if (kind == ProviderErrorKind::unavailable) {
    entry.not_before =
        now + scaled(first_backoff * (1 << std::min(entry.pass, most_doublings)), 0.5 + jitter / 2);
  }
  ++entry.pass;

  has_passed_a_bound_ |= kind == ProviderErrorKind::too_large || kind == ProviderErrorKind::no_room;
  if (kind == ProviderErrorKind::rejected) record_rejection(model, circumstances.translated);
  if (const auto window = chain_[model]->context_window; window && kind == ProviderErrorKind::overflow) {
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      if (chain_[i]->context_window.value_or(most_tokens) <= *window) drop(i);
    }
  }
}

// Hosts differ in what they take, so the model's deployments at other kinds of host are still tried.
void Fallback::record_rejection(std::size_t model, bool translated) {
  const config::Model& refusing = *chain_[model];
  bool has_another_deployment = false;
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    if (entries_[i].group != entries_[model].group) continue;
    if (is_hosted_alike(*chain_[i], refusing)) drop(i);
    has_another_deployment |= !entries_[i].out;
  }
  rejection_is_final_ = entries_[model].group == 0 && !translated && !has_another_deployment;
}

void Fallback::drop_unsupported(std::size_t model, std::string reason) {
  record(model, {.kind = ProviderErrorKind::unsupported, .cause = std::move(reason)}, {}, arrived_,
         no_jitter);
}

void Fallback::drop_over_budget(std::size_t model) {
  entries_[model].out = true;
  entries_[model].over_budget = true;
}

bool Fallback::is_over_budget() const {
  return std::ranges::any_of(entries_, &Entry::over_budget) &&
         std::ranges::all_of(entries_, [](const Entry& entry) {
           return entry.over_budget || entry.is_disabled ||
                  entry.last_error == ProviderErrorKind::unsupported;
         });
}

Failure Fallback::give_up(std::span<const Standing> standings, TimePoint now,
                          std::optional<Failure> over_budget) const {
  std::vector<AttemptHistory::PausedModel> paused;
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    if (standings[i].state != State::ready && !entries_[i].over_budget)
      paused.push_back({chain_[i].get(), standings[i]});
  }
  const auto failure_from = [&](const AttemptHistory& history) {
    return rejection_is_final_ ? history.last_rejection() : history.explain(paused, now, over_budget);
  };
  Failure failure = failure_from(history_);
  failure.own_words = failure_from(history_.without_quotes()).message;
  return failure;
}

std::optional<Failure> Fallback::overflow() const {
  std::optional<Failure> failure = history_.overflow();
  if (failure) failure->own_words = history_.without_quotes().overflow().value().message;
  return failure;
}

PassedOver Fallback::why_not(std::size_t model, const Standing& standing, std::size_t chosen) const {
  using Reason = PassedOver::Reason;
  const Entry& entry = entries_[model];
  const std::string& name = chain_[model]->name;
  if (entry.over_budget) return {name, Reason::budget};
  if (entry.last_error) {
    return {name, entry.last_error == ProviderErrorKind::unsupported ? Reason::unfit : Reason::failed,
            history_.last_cause(*chain_[model])};
  }
  if (entry.out && !entry.is_disabled) return {name, Reason::unfit, "its window is too small"};
  switch (standing.state) {
    case State::resting: return {name, Reason::rest};
    case State::breaker_open:
    case State::being_probed: return {name, Reason::breaker};
    case State::disabled: return {name, Reason::disabled};
    case State::ready: break;
  }
  if (standing.demoted) return {name, Reason::demoted};
  const bool is_kept = chosen < entries_.size() && entries_[chosen].group == entries_[preferred_].group;
  return {name, is_kept ? Reason::affinity : Reason::limit};
}

}  // namespace sluice::routing
