#include "gateway/inference/conversation.hpp"

namespace sluice::gateway {

Conversation::Conversation(ConversationStore& store, const dialect::Request& request, const Caller& caller)
    : store_(store),
      key_(conversation_key(caller)),
      key_with_opening_(key_ + routing::opening_hash(request.pieces) + 1),
      turn_(request, caller, store.state(key_, key_with_opening_)) {}

CacheMiss Conversation::save_answer(const routing::Turn::Answer& answer, const config::Policy& policy) {
  const TimePoint now = Clock::now();
  CacheMiss miss = turn_.answered(answer, policy, now);
  if (const auto& state = turn_.state())
    store_.remember_state({key_, key_with_opening_, turn_.is_opening(), *state}, now);
  return miss;
}

}  // namespace sluice::gateway
