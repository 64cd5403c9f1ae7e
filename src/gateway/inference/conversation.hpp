#pragma once

#include "gateway/inference/conversation_store.hpp"
#include "sluice/dialect/reader.hpp"
#include "sluice/routing/turn.hpp"

namespace sluice::gateway {

// One request as a turn of its conversation. It loads the state that the last turn left, and saves the next.
class Conversation {
 public:
  Conversation(ConversationStore& store, const dialect::Request& request, const Caller& caller);

  std::uint64_t key() const { return key_; }
  routing::Turn& turn() { return turn_; }
  const routing::Turn& turn() const { return turn_; }
  // The request's summary, with its estimate corrected by what the provider counted for the last turn.
  dialect::RequestSummary corrected_summary(const dialect::Request& request) const;
  void save_count(const AttemptRecord& answer, const dialect::Progress& progress);
  // Saves the state after this answer. The record gets the turn, its cache miss and what Sluice saved on it.
  void save_answer(const routing::Turn::Answer& answer, RequestRecord& record);
  TurnKey turn_key(const routing::ConversationState& state) const {
    return {key_, key_with_opening_, state.thread, state.turns};
  }

 private:
  ConversationStore& store_;
  std::uint64_t key_;
  std::uint64_t key_with_opening_;
  routing::Turn turn_;
  std::uint64_t user_;
  Tokens estimated_input_;
  std::int64_t unseen_inputs_;
};

}  // namespace sluice::gateway
