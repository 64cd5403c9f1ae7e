#include "gateway/inference/conversation_store.hpp"

namespace sluice::gateway {
namespace {

constexpr Duration overflow_lifetime = 2min;

}  // namespace

void ConversationStore::remember_workspace(std::uint64_t conversation, const std::string& workspace) {
  if (broadcast_ && workspaces_.get(conversation) != workspace)
    broadcast_(workspace_message(conversation, workspace));
  import_workspace(conversation, workspace);
}

void ConversationStore::import_workspace(std::uint64_t conversation, std::string workspace) {
  workspaces_.put(conversation, std::move(workspace));
}

void ConversationStore::remember_location(std::uint64_t conversation, const Location& location) {
  if (broadcast_ && locations_.get(conversation) != location)
    broadcast_(location_message(conversation, location));
  import_location(conversation, location);
}

void ConversationStore::remember_overflow(std::uint64_t conversation, std::uint64_t content_hash,
                                          Failure failure, TimePoint now) {
  import_overflow(conversation, content_hash, std::move(failure), now);
  if (broadcast_) broadcast_(overflow_message(conversation, content_hash));
}

void ConversationStore::import_overflow(std::uint64_t conversation, std::uint64_t content_hash,
                                        Failure failure, TimePoint found) {
  overflows_.put(conversation, {content_hash, found + overflow_lifetime, std::move(failure)});
}

// Subagents and side requests may share a name, so the opening messages are part of the key. The name alone
// finds a conversation whose opening was rewritten.
std::optional<routing::ConversationState> ConversationStore::state(std::uint64_t name,
                                                                   std::uint64_t name_and_opening) const {
  const auto own = states_.get(name_and_opening);
  return own ? own : states_.get(name);
}

void ConversationStore::remember_state(const KeyedState& keyed, TimePoint now) {
  import_state(keyed);
  if (broadcast_) broadcast_(state_message(keyed, now));
}

void ConversationStore::remember_count(std::uint64_t history, const routing::InputCount& count) {
  import_count(history, count);
  if (broadcast_) broadcast_(count_message(history, count));
}

void ConversationStore::import_state(const KeyedState& keyed) {
  states_.put(keyed.name_and_opening, keyed.state);
  if (!keyed.is_opening || !states_.get(keyed.name)) states_.put(keyed.name, keyed.state);
  if (on_turn_) on_turn_(keyed.state);
}

void ConversationStore::remember_refresh(const TurnKey& key, std::optional<TimePoint> sent) {
  import_refresh(key, sent);
  if (broadcast_) broadcast_(refresh_message(key, !sent));
}

void ConversationStore::import_refresh(const TurnKey& key, std::optional<TimePoint> sent) {
  for (const std::uint64_t stored_as : {key.name, key.name_and_opening}) {
    if (!states_.get(stored_as)) continue;
    states_.update(stored_as, [&](routing::ConversationState& state) {
      if (state.thread != key.thread || state.turns != key.turn) return;
      state.cache.last_used = sent.value_or(state.cache.last_used);
      state.refused_refresh = !sent;
    });
  }
}

std::optional<TimePoint> ConversationStore::note_prefix_use(std::uint64_t prefix_at_model, TimePoint now) {
  std::optional<TimePoint> last;
  prefix_uses_.update(prefix_at_model,
                      [&](std::optional<TimePoint>& used) { last = std::exchange(used, now); });
  return last;
}

}  // namespace sluice::gateway
