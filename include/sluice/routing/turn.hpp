#pragma once

#include <optional>
#include <vector>

#include "sluice/config/config.hpp"
#include "sluice/core/failure.hpp"
#include "sluice/core/record.hpp"
#include "sluice/routing/cache_entry.hpp"
#include "sluice/routing/outline.hpp"
#include "sluice/routing/stage_move.hpp"

namespace sluice::routing {

// Which of a history's answers with calls had reasoning state to put back.
struct RestoredReasoning {
  std::size_t answers = 0;
  std::uint64_t hash = 0;  // 0 if none had
};

// What Sluice remembers of a conversation's last turn. Names and keys are stored as hashes.
struct ConversationState {
  Outline outline;
  std::uint64_t settings = 0;     // of the settings that a cached history depends on
  std::uint64_t first_model = 0;  // of its chain
  std::uint64_t model = 0;        // that answered
  std::uint64_t deployment = 0;   // of that model, if it has several
  std::uint64_t provider_key = 0;
  Tokens cacheable = 0;  // tokens in the provider's cache after that turn
  RestoredReasoning restored;

  TimePoint moved_at;               // when the conversation moved to `model`
  bool fell_back_again = false;     // it fell back again soon after it had returned
  bool has_returned = false;        // it has returned to the first model
  bool stayed_on_fallback = false;  // it skipped the first model on purpose
  bool loop_has_reasoning = false;

  std::uint64_t thread = 0;  // see TurnRecord
  std::uint64_t turns = 0;   // so far in that thread
  std::uint64_t asked = 0;   // the name of the model that the client asked for
  StageState stage;
  CacheEntry cache;
  Tokens reused = 0;  // of what the turn before had left in the cache, had it still been there
  Tokens input = 0;
  bool has_cached = false;  // at any turn so far
  bool has_added_marks = false;
  bool awaits_tool = false;
  bool may_be_kept_warm = false;
  bool warms_itself = false;  // its client has sent a refresh of its own
  bool refused_refresh = false;
};

// One request seen as part of its conversation.
class Turn {
 public:
  // `opening` names the thread, unless the turn follows an earlier one.
  Turn(const dialect::Request& request, const Caller& caller, std::optional<ConversationState> earlier,
       std::uint64_t opening = 0);

  dialect::Endpoint endpoint() const { return endpoint_; }
  std::uint64_t thread() const { return thread_; }
  // Null unless this turn comes after it in one thread.
  const ConversationState* earlier() const {
    return earlier_ && earlier_->thread == thread_ ? &*earlier_ : nullptr;
  }
  // Whether it begins with all that the earlier turn sent.
  bool continues() const;
  // Whether its row should list the tools that it offers. That is when they change, and now and then, so that
  // a part of a long conversation has the list too.
  bool should_list_tools() const;
  // Whether the model has the earlier turn in its cache, for this one to read.
  bool is_cached_at(const config::Model& model, TimePoint now) const;
  // Whether the conversation will go on from the earlier turn, as if this one had not been.
  bool is_aside() const { return purpose_ == Purpose::summary || purpose_ == Purpose::auxiliary; }
  bool is_of_subagent() const { return is_subagent_; }
  // False where a refresh would serve nobody, or the client looks after its own cache.
  bool may_be_kept_warm() const;
  std::optional<StageMove> stage_move(Tokens input, TimePoint now, WallTime time) const;

  // False if no later request is likely to extend this one, since writing to a cache costs extra.
  bool is_worth_caching() const;

  // `restored` says for each answer with calls whether Sluice has reasoning state to put back.
  void set_restored_reasoning(const std::vector<bool>& restored);
  // Whether the history is the earlier turn's, but cannot be sent with the same reasoning state.
  bool has_lost_reasoning() const { return has_lost_reasoning_; }

  Affinity affinity(TimePoint now) const;
  // The position in the chain of the model to try first.
  std::size_t first_choice(const config::Chain& chain, const config::Policy& policy, TimePoint now);

  // The number of identical tool calls in a row, or 0 if the guard does not flag the request.
  std::int64_t loop_repeats(const config::LoopGuard& guard) const;
  std::optional<Failure> stop_loop(const config::LoopGuard& guard) const;

  struct Answer {
    const Plan& plan;
    const config::Model& model;
    std::string_view provider_key;
    const AttemptRecord& attempt;
    bool has_reasoning = false;
    bool has_calls = false;
    bool has_added_marks = false;
    TimePoint sent;
  };
  CacheMiss answered(const Answer& answer, TimePoint now);
  // Call it after answered(). It leaves the stage as it is.
  void describe(const Answer& answer, TurnRecord& record) const;

  // After answered(), the state that replaces the earlier one. Empty if the earlier one should be kept.
  const std::optional<ConversationState>& state() const { return state_; }
  std::uint64_t history() const { return outline_.history; }
  // That of the earlier turn, if this one starts with it.
  std::optional<std::uint64_t> earlier_history() const {
    return earlier_ && outline_.keeps_history ? std::optional(earlier_->outline.history) : std::nullopt;
  }
  bool is_opening() const { return !outline_.has_answer; }

 private:
  enum class Purpose : std::uint8_t { work, summary, compaction, auxiliary };

  static Purpose purpose_of(const Caller& caller);
  bool is_side() const { return purpose_ != Purpose::work; }
  bool extends_earlier() const;
  void note_fallback(ConversationState& state, const config::Policy& policy, TimePoint now) const;
  std::string_view miss_cause(const ConversationState& current) const;
  CacheMiss cache_miss(const ConversationState& current, const AttemptRecord& attempt) const;

  std::optional<ConversationState> earlier_;
  Outline outline_;
  std::uint64_t settings_;
  dialect::Endpoint endpoint_;
  std::uint64_t asked_;
  std::int64_t blocks_;
  double prefix_share_;  // of the request's bytes, in its tools and system prompt
  bool has_system_mark_;
  Purpose purpose_;
  bool is_subagent_;
  bool is_from_agent_;
  bool is_own_refresh_;
  bool has_own_lifetime_;
  std::uint64_t thread_;
  bool stays_on_fallback_ = false;
  RestoredReasoning restored_;
  bool has_lost_reasoning_ = false;
  std::optional<ConversationState> state_;
};

}  // namespace sluice::routing
