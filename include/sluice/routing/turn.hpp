#pragma once

#include <optional>

#include "sluice/config/config.hpp"
#include "sluice/core/failure.hpp"
#include "sluice/core/record.hpp"
#include "sluice/routing/outline.hpp"

namespace sluice::routing {

// What a conversation's last turn leaves for the next. Names and keys are hashes too.
struct ConversationState {
  Outline outline;
  std::uint64_t settings = 0;     // those that a cached history depends on
  std::uint64_t first_model = 0;  // of its chain
  std::uint64_t model = 0;        // that answered
  std::uint64_t provider_key = 0;
  Tokens cacheable = 0;  // what the provider then held

  TimePoint moved_at;               // to this model
  bool fell_back_again = false;     // it fell back soon after it had returned
  bool has_returned = false;        // to the first model
  bool stayed_on_fallback = false;  // on a fallback, by choice
  bool loop_has_reasoning = false;
};

// One request seen as part of its conversation.
class Turn {
 public:
  Turn(const dialect::Request& request, const Caller& caller, std::optional<ConversationState> earlier);

  // False for a request that nothing will follow, since writing to a cache costs extra.
  bool is_worth_caching() const;

  // The position in the chain of the model to try first.
  std::size_t first_choice(const config::Chain& chain, const config::Policy& policy, TimePoint now);

  // 0 unless the guard flags it.
  std::int64_t loop_repeats(const config::LoopGuard& guard) const;
  std::optional<Failure> stop_loop(const config::LoopGuard& guard) const;

  struct Answer {
    const config::Chain& chain;
    const config::Model& model;
    std::string_view provider_key;
    const AttemptRecord& attempt;
    bool has_reasoning = false;
  };
  CacheMiss answered(const Answer& answer, const config::Policy& policy, TimePoint now);

  // To be kept in place of the earlier one, after answered(). None if that should stay.
  const std::optional<ConversationState>& state() const { return state_; }
  bool is_opening() const { return !outline_.has_answer; }

 private:
  bool extends_earlier() const;
  std::string_view miss_cause(const ConversationState& now) const;
  CacheMiss cache_miss(const ConversationState& now, const AttemptRecord& attempt) const;

  std::optional<ConversationState> earlier_;
  Outline outline_;
  std::uint64_t settings_;
  bool is_aside_;  // a title or a compaction
  bool is_agents_;
  bool is_kept_ = false;
  std::optional<ConversationState> state_;
};

}  // namespace sluice::routing
