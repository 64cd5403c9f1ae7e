#include "gateway/inference/conversation.hpp"

#include "sluice/core/text.hpp"
#include "sluice/routing/identity.hpp"
#include "sluice/savings/attribution.hpp"

namespace sluice::gateway {
namespace {

Escaped stored_history_id(const dialect::Request& request) {
  if (request.summary.unseen_inputs == 0) return {};
  const wire::Json named = request.root()["conversation"].or_else(request.root()["previous_response_id"]);
  return named["id"].or_else(named).escaped();
}

}  // namespace

Conversation::Conversation(ConversationStore& store, const dialect::Request& request, const Caller& caller)
    : store_(store),
      key_(routing::conversation_key(caller)),
      key_with_opening_(key_ + routing::opening_hash(request.pieces) + 1),
      turn_(request, caller, store.state(key_, key_with_opening_), key_with_opening_),
      user_(stable_hash(caller.user)),
      estimated_input_(request.summary.estimated_input),
      unseen_inputs_(request.summary.unseen_inputs) {}

dialect::RequestSummary Conversation::corrected_summary(const dialect::Request& request) const {
  dialect::RequestSummary summary = request.summary;
  std::optional<routing::InputCount> count;
  if (const Escaped id = stored_history_id(request); !id.empty()) {
    count = store_.count(user_ + stable_hash(id.bytes));
  } else if (const auto history = turn_.earlier_history()) {
    count = store_.count(key_ + *history);
  }
  if (count) count->correct(summary);
  return summary;
}

void Conversation::save_count(const AttemptRecord& answer, const dialect::Progress& progress) {
  if (answer.estimated) return;
  // A request that names this answer repeats nothing, and its history is the one input that it does not show.
  if (progress.stored_as != 0)
    store_.remember_count(user_ + progress.stored_as, {.counted = answer.usage.total(), .unseen_inputs = 1});
  // Reasoning goes back with the history, though the request may not show it. Not every provider counts it
  // apart.
  const Tokens reasoning =
      progress.has_reasoning && answer.usage.reasoning == 0 ? answer.usage.output : answer.usage.reasoning;
  store_.remember_count(key_ + turn_.history(),
                        {answer.usage.input + reasoning, estimated_input_, unseen_inputs_});
}

void Conversation::save_answer(const routing::Turn::Answer& answer, RequestRecord& record) {
  const TimePoint now = Clock::now();
  record.cache_miss = turn_.answered(answer, now);
  turn_.describe(answer, record.turn);
  if (const auto& state = turn_.state())
    store_.remember_state({key_, key_with_opening_, turn_.is_opening(), *state}, now);

  const auto note_use = [&](const config::Model& model, std::string_view name, std::uint64_t kind) {
    const auto last = store_.note_prefix_use(stable_hash(name, record.turn.prefix + kind), answer.sent);
    return last && answer.sent < *last + model.quirks.cache_lifetime;
  };
  const config::ModelPtr& usual = answer.plan.usual_model;
  const bool is_shared = record.turn.prefix_tokens >= routing::shortest_cached;
  const bool is_in_use =
      is_shared && answer.plan.policy->keep_warm.is_on() && note_use(answer.model, answer.model.id(), 0);
  const bool would_be_in_use = is_shared && usual && note_use(*usual, usual->name, 1);
  record.saved =
      savings::savings_of({turn_, answer, record.turn, is_in_use, would_be_in_use, record.arrived});
}

}  // namespace sluice::gateway
