#include "sluice/limits/health.hpp"

#include <algorithm>

#include "sluice/core/text.hpp"

namespace sluice::limits {
namespace {

using State = routing::Standing::State;

constexpr double retries_per_call = 0.2;
constexpr double retries_per_second = 1;

}  // namespace

routing::Standing Health::standing(const config::Model& model, TimePoint now) const {
  const auto found = models_.find(model.name);
  if (found == models_.end()) return {};
  const ModelState& state = found->second;
  const KeyState& key = state.keys[best_key(state, 0, now)];
  routing::Standing standing{.demoted = key.demoted_until > now};
  if (state.probing) {
    standing.state = State::being_probed;
  } else if (state.open_until > now) {
    standing.state = State::breaker_open;
    standing.ready_at = std::max(*state.open_until, key.rests_until);
  } else if (key.rests_until > now) {
    standing.state = State::resting;
    standing.ready_at = key.rests_until;
  }
  return standing;
}

std::optional<TimePoint> Health::down_since(const config::Model& model) const {
  const auto found = models_.find(model.name);
  if (found == models_.end() || !found->second.open_until) return std::nullopt;
  return found->second.opened_at;
}

bool Health::may_retry(const config::Model& model, TimePoint now) {
  ModelState& state = state_of(model);
  const double earned = to_seconds(now - std::exchange(state.retries_counted_at, now)) * retries_per_second;
  state.retries = std::min(most_retries_saved, state.retries + earned);
  if (state.retries < 1) return false;
  state.retries -= 1 + retries_per_call;  // begin() cannot tell a retry from a first call
  return true;
}

std::optional<Health::Pass> Health::begin(const config::Model& model, std::uint64_t conversation,
                                          TimePoint now) {
  if (standing(model, now).state != State::ready) return std::nullopt;
  ModelState& state = state_of(model);
  state.retries = std::min(most_retries_saved, state.retries + retries_per_call);
  state.probing = state.open_until.has_value();
  Pass pass{.is_probe = state.probing};
  if (state.keys.size() > 1) {
    const std::uint64_t at_provider = stable_hash(model.provider->name, conversation);
    const auto kept = key_of_conversation_.get(at_provider);
    pass.key = best_key(state, kept ? *kept : state.next_key++, now);
    key_of_conversation_.put(at_provider, pass.key);
    if (kept != pass.key) pass.moved_conversation = at_provider;
  }
  return pass;
}

Health::Consequence Health::answered(const config::Model& model, Pass pass) {
  ModelState& state = state_of(model);
  state.keys[pass.key % state.keys.size()].demoted_until = {};
  state.failures = 0;
  state.probing = false;
  return {std::exchange(state.open_until, std::nullopt) ? Change::breaker_closed : Change::none};
}

Health::Consequence Health::failed(const config::Model& model, Pass pass, const Fault& fault,
                                   const BreakerPolicy* breaker, TimePoint now) {
  ModelState& state = state_of(model);
  KeyState& key = state.keys[pass.key % state.keys.size()];
  if (pass.is_probe) state.probing = false;
  Consequence consequence;
  if (fault.kind == FaultKind::throttled) {
    consequence.rest = std::min(fault.retry_after.value_or(unstated_rest), longest_rest);
    key.rests_until = std::max(key.rests_until, now + consequence.rest);
  } else if (fault.kind == FaultKind::key_refused || fault.kind == FaultKind::no_credit) {
    if (std::exchange(key.demoted_until, now + demotion) <= now) consequence.change = Change::demoted;
  } else if (fault.kind == FaultKind::unknown_model) {
    if (key.demoted_until <= now) consequence.change = Change::demoted;
    for (KeyState& each : state.keys) each.demoted_until = now + demotion;
  } else if (breaker != nullptr &&
             (pass.is_probe || (!state.open_until && ++state.failures >= breaker->failures))) {
    if (!state.open_until) {
      consequence.change = Change::breaker_opened;
      state.opened_at = now;
    }
    state.open_until = now + breaker->open_for;
  }
  consequence.has_another_key = std::ranges::any_of(
      state.keys, [&](const KeyState& other) { return &other != &key && other.demoted_until <= now; });
  return consequence;
}

void Health::rest(const config::Model& model, std::size_t key, TimePoint until) {
  std::vector<KeyState>& keys = state_of(model).keys;
  if (key < keys.size()) keys[key].rests_until = std::max(keys[key].rests_until, until);
}

void Health::keep_key(std::uint64_t moved_conversation, std::size_t position) {
  key_of_conversation_.put(moved_conversation, position);
}

void Health::lift_demotions() {
  for (auto& [name, state] : models_) {
    for (KeyState& key : state.keys) key.demoted_until = {};
  }
}

Health::ModelState& Health::state_of(const config::Model& model) {
  if (models_.size() >= most_models && !models_.contains(model.name)) {
    std::erase_if(models_, [](const auto& entry) { return !entry.second.open_until; });
    if (models_.size() >= most_models / 2) models_.clear();
  }
  ModelState& state = models_[model.name];
  state.keys.resize(std::max<std::size_t>(1, model.provider->keys.size()));
  return state;
}

// A good key that rests is worth more than one that was refused; then the one that is back soonest.
std::size_t Health::best_key(const ModelState& state, std::size_t preferred, TimePoint now) {
  const auto rank = [&](std::size_t key) {
    return std::pair(state.keys[key].demoted_until > now, std::max(now, state.keys[key].rests_until));
  };
  const std::size_t count = state.keys.size();
  std::size_t best = preferred % count;
  for (std::size_t step = 1; step < count; ++step) {
    if (const std::size_t key = (preferred + step) % count; rank(key) < rank(best)) best = key;
  }
  return best;
}

}  // namespace sluice::limits
