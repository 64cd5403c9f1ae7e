#include "sluice/limits/health.hpp"

#include <algorithm>
#include <limits>

#include "sluice/core/text.hpp"

namespace sluice::limits {
namespace {

using State = routing::Standing::State;

constexpr double retries_per_call = 0.2;
constexpr double retries_per_second = 1;

std::size_t pool_size(const config::Model& model) {
  return std::max<std::size_t>(1, model.provider->keys.size());
}

std::optional<std::size_t> index_of(Health::KeyId id, const config::Model& model) {
  for (std::size_t key = 0; key < pool_size(model); ++key) {
    if (Health::id_of(model, key) == id) return key;
  }
  return std::nullopt;
}

}  // namespace

Health::KeyId Health::id_of(const config::Model& model, std::size_t key) {
  const auto& keys = model.provider->keys;
  return KeyId{keys.empty() ? 0 : stable_hash(keys[key])};
}

routing::Standing Health::standing(const config::Model& model, TimePoint now) const {
  const auto found = models_.find(model.id());
  if (found == models_.end()) return {};
  const ModelState& state = found->second;
  const KeyState key = state_of_key(state, model, best_key(state, model, 0, now));
  routing::Standing standing{.demoted = key.demoted_until > now};
  if (state.probing) {
    standing.state = State::being_probed;
  } else if (state.open_until > now) {
    standing.state = State::breaker_open;
    standing.ready_at = std::max(*state.open_until, key.rests_until);
  } else if (key.rests_until > now) {
    standing.state = State::resting;
    standing.ready_at = key.rests_until;
  } else {
    standing.awaits_probe = state.open_until.has_value();
  }
  return standing;
}

std::optional<TimePoint> Health::down_since(const config::Model& model) const {
  const auto found = models_.find(model.id());
  if (found == models_.end() || !found->second.open_until) return std::nullopt;
  return found->second.opened_at;
}

bool Health::may_retry(const config::Model& model, TimePoint now) {
  ModelState& state = state_of(model);
  const double earned = to_seconds(now - std::exchange(state.retries_counted_at, now)) * retries_per_second;
  state.retries = std::min(most_retries_saved, state.retries + earned);
  if (state.retries < 1) return false;
  // This also takes back the credit that begin() will add, since it cannot tell a retry from a first call.
  state.retries -= 1 + retries_per_call;
  return true;
}

std::optional<Health::Permit> Health::begin(const config::Model& model, std::uint64_t conversation,
                                            TimePoint now) {
  if (standing(model, now).state != State::ready) return std::nullopt;
  ModelState& state = state_of(model);
  state.retries = std::min(most_retries_saved, state.retries + retries_per_call);
  state.probing = state.open_until.has_value();
  std::erase_if(state.impaired_keys, [now](const auto& entry) {
    return std::max(entry.second.rests_until, entry.second.demoted_until) <= now;
  });
  Permit permit{.is_probe = state.probing, .conversation = conversation};
  if (pool_size(model) > 1) {
    const std::uint64_t at_provider = stable_hash(model.provider->name, conversation);
    const auto id = key_of_conversation_.get(at_provider);
    constexpr std::size_t none = std::numeric_limits<std::size_t>::max();
    const std::size_t kept = id ? index_of(*id, model).value_or(none) : none;
    permit.key = best_key(state, model, kept == none ? state.next_key++ : kept, now);
    key_of_conversation_.put(at_provider, id_of(model, permit.key));
    if (kept != permit.key) permit.moved_conversation = at_provider;
  }
  return permit;
}

Health::Effect Health::answered(const config::Model& model, Permit permit) {
  ModelState& state = state_of(model);
  if (!state.impaired_keys.empty()) state.impaired_keys[id_of(model, permit.key)].demoted_until = {};
  state.failures = 0;
  state.suspects.clear();
  state.has_answered = true;
  state.probing = false;
  return {std::exchange(state.open_until, std::nullopt) ? Change::breaker_closed : Change::none};
}

Health::Effect Health::failed(const config::Model& model, Permit permit, const ProviderError& error,
                              const BreakerPolicy* breaker, TimePoint now) {
  ModelState& state = state_of(model);
  KeyState& key = state.impaired_keys[id_of(model, permit.key)];
  if (permit.is_probe) state.probing = false;
  Effect effect;
  // In a pool, the answers may have come by another key.
  const bool may_demote = error.kind == ProviderErrorKind::unknown_model ||
                          (error.kind == ProviderErrorKind::key_refused && pool_size(model) == 1);
  if (may_demote && error.may_be_the_request && state.has_answered &&
      is_only_suspect(state, permit.conversation)) {
    effect.blames_request = true;
  } else if (error.kind == ProviderErrorKind::throttled) {
    effect.rest = std::min(error.retry_after.value_or(unstated_rest), longest_rest);
    key.rests_until = std::max(key.rests_until, now + effect.rest);
  } else if (error.kind == ProviderErrorKind::key_refused || error.kind == ProviderErrorKind::no_credit) {
    if (std::exchange(key.demoted_until, now + demotion) <= now) effect.change = Change::demoted;
  } else if (error.kind == ProviderErrorKind::unknown_model) {
    if (key.demoted_until <= now) effect.change = Change::demoted;
    for (std::size_t each = 0; each < pool_size(model); ++each)
      state.impaired_keys[id_of(model, each)].demoted_until = now + demotion;
  } else if (breaker != nullptr) {
    effect.change = count_failure(state, permit, error, *breaker, now);
  }
  for (std::size_t other = 0; other < pool_size(model); ++other)
    effect.has_another_key |= other != permit.key && state_of_key(state, model, other).demoted_until <= now;
  return effect;
}

bool Health::is_only_suspect(ModelState& state, std::uint64_t conversation) {
  if (state.suspects.empty()) state.suspects.push_back(conversation);
  return state.suspects.size() == 1 && state.suspects.front() == conversation;
}

// An error that may be the request's own counts once for each conversation. So a conversation that can only
// fail never opens the breaker alone, and reopens it at most once.
Health::Change Health::count_failure(ModelState& state, Permit permit, const ProviderError& error,
                                     const BreakerPolicy& breaker, TimePoint now) {
  if (state.open_until && !permit.is_probe) return Change::none;
  if (error.may_be_the_request) {
    if (std::ranges::count(state.suspects, permit.conversation) > 0) return Change::none;
    if (state.suspects.size() < most_suspects) state.suspects.push_back(permit.conversation);
  }
  if (!permit.is_probe && ++state.failures < breaker.failures) return Change::none;

  state.suspects.clear();
  if (permit.is_probe) state.suspects.push_back(permit.conversation);
  if (std::exchange(state.open_until, now + breaker.open_for)) return Change::none;
  state.opened_at = now;
  return Change::breaker_opened;
}

void Health::rest(const config::Model& model, KeyId key, TimePoint until) {
  if (!index_of(key, model)) return;
  TimePoint& rests_until = state_of(model).impaired_keys[key].rests_until;
  rests_until = std::max(rests_until, until);
}

void Health::keep_key(std::uint64_t moved_conversation, KeyId key) {
  key_of_conversation_.put(moved_conversation, key);
}

void Health::lift_demotions() {
  for (auto& [name, state] : models_) {
    for (auto& [id, key] : state.impaired_keys) key.demoted_until = {};
  }
}

Health::ModelState& Health::state_of(const config::Model& model) {
  if (models_.size() >= most_models && !models_.contains(model.id())) {
    std::erase_if(models_, [](const auto& entry) { return !entry.second.open_until; });
    if (models_.size() >= most_models / 2) models_.clear();
  }
  return models_[model.id()];
}

Health::KeyState Health::state_of_key(const ModelState& state, const config::Model& model, std::size_t key) {
  if (state.impaired_keys.empty()) return {};
  const auto found = state.impaired_keys.find(id_of(model, key));
  return found == state.impaired_keys.end() ? KeyState{} : found->second;
}

// Prefers a key that is resting to one that was refused, and then the key that is ready soonest.
std::size_t Health::best_key(const ModelState& state, const config::Model& model, std::size_t preferred,
                             TimePoint now) {
  const auto rank = [&](std::size_t key) {
    const KeyState status = state_of_key(state, model, key);
    return std::pair(status.demoted_until > now, std::max(now, status.rests_until));
  };
  const std::size_t count = pool_size(model);
  std::size_t best = preferred % count;
  for (std::size_t step = 1; step < count; ++step) {
    if (const std::size_t key = (preferred + step) % count; rank(key) < rank(best)) best = key;
  }
  return best;
}

}  // namespace sluice::limits
