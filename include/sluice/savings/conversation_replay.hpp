#pragma once

#include <optional>

#include "sluice/core/recent_map.hpp"
#include "sluice/routing/stage_move.hpp"
#include "sluice/savings/refresh_replay.hpp"
#include "sluice/savings/simulated_cache.hpp"

namespace sluice::savings {

// Follows recorded conversations through other models and another keep_warm. It simulates the caches twice,
// as they were and as they would have been. Where the two agree, the provider's own counts stand, so what
// the simulation does not know cancels out.
class ConversationReplay {
 public:
  // The catalogue is the one that is replayed, and must outlive it. `warms` says whether any plan will.
  ConversationReplay(const config::Catalogue& catalogue, bool warms)
      : catalogue_(catalogue), refreshes_(warms) {}

  // For a row from before the period.
  void remember(const RequestRecord& request);
  void note_recorded_refresh(const RequestRecord& refresh);

  void arrive(const RequestRecord& request);
  std::optional<routing::StageMove> stage_move(const RequestRecord& request) const;
  // The usage of the row's answer, had it come from that model.
  Usage answer(const RequestRecord& request, const routing::Plan& plan, const config::ModelPtr& model,
               TimePoint sent);

  TimePoint next_refresh() const { return refreshes_.next_due(); }
  // Takes the refresh that is due first, and makes it if it pays and `admit` agrees.
  void run_next_refresh(const RefreshReplay::Admit& admit);

 private:
  struct Thread {
    SimulatedCache::Prompt prompt;
    routing::CacheEntry recorded;

    // As replayed.
    std::uint64_t first_model = 0;
    std::uint64_t model = 0;
    std::uint64_t deployment = 0;
    Tokens cacheable = 0;
    routing::CacheEntry entry;
    routing::StageState stage;
    bool loop_has_reasoning = false;
    bool has_added_marks = false;
  };
  struct Step {
    const RequestRecord& request;
    const TurnRecord turn;
    const std::optional<Thread> earlier;
    Thread next;
  };

  Step begin(const RequestRecord& request) const;
  // Whether the next turn will follow the earlier one, and not this.
  static bool is_beside(const Step& step);
  // Returns the tokens that the simulation expects the recorded answer to have read.
  Tokens play_as_recorded(Step& step, Duration lifetime);
  bool is_long(const Step& step, const routing::Plan& plan, const config::Model& model, TimePoint sent);
  void end(Step& step, const routing::Plan& plan, const config::ModelPtr& model,
           const AttemptRecord& attempt);

  const config::Catalogue& catalogue_;
  RecentMap<std::uint64_t, Thread> threads_{100'000};
  SimulatedCache recorded_;
  SimulatedCache replayed_;
  RefreshReplay refreshes_;
};

}  // namespace sluice::savings
