#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "planned_row.hpp"

namespace sluice::replay {

// Decides whether a request repeats the wait that its row shows before its next attempt.
//
// Under load, microseconds decide who gets a free slot, and one swap changes all that follows. So while the
// replay agrees with the ledger, a request that a limit stops waits as long as it really did. Once the policy
// has made a difference, the simulated queues decide.
class RecordedWait {
 public:
  struct JoinQueue {};
  struct WaitUntil {
    TimePoint time;
  };
  // It is refused at this limit, after this further wait.
  struct GiveUp {
    std::string limit;
    Duration waited{};
  };
  using Step = std::variant<JoinQueue, WaitUntil, GiveUp>;

  // `models` are the request's choices, and `waited` is what it has used of max_wait.
  Step next(PlannedRow& row, const std::vector<std::size_t>& models, Duration waited);
  // For a request that has failed at a model and has no choice left. It still sleeps through the row's
  // back-off, once, since a budget may have run out meanwhile and sent it to an over_budget chain.
  std::optional<TimePoint> repeat_last_back_off(PlannedRow& row);

  bool was_repeated() const { return stage_ == Stage::repeated; }
  // When the present wait began.
  TimePoint since(TimePoint now) const { return stage_ == Stage::over ? now : since_; }
  // Call it when the request leaves a queue. If no time has passed, the recorded wait is still to come.
  void note_left_queue(TimePoint now);

 private:
  enum class Stage : std::uint8_t { unasked, asked, repeated, over };

  Step after_repeating(PlannedRow& row, Duration waited) const;
  limits::Verdict probe(PlannedRow& row, std::size_t position);
  bool would_have_moved_on(PlannedRow& row, const std::vector<std::size_t>& models, Duration waited);

  Stage stage_ = Stage::unasked;
  TimePoint since_;
  std::string blocking_limit_;
};

}  // namespace sluice::replay
