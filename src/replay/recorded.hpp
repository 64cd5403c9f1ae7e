#pragma once

#include "sluice/core/text.hpp"
#include "sluice/savings/recorded_turn.hpp"

// What a row says about how its request went.
namespace sluice::replay {

// A row's times are taken a little before or after the decisions that they stand for.
inline constexpr Duration timing_slack = 25ms;

using savings::deployment_of;
using savings::on_the_wall;
using savings::simulated;
using savings::was_at;

// When it first asked for admission, which is after its body was read.
TimePoint asked_at(const RequestRecord& request);

// What admission was given. For a row that does not say, what the request turned out to use.
dialect::RequestSummary summary_of(const RequestRecord& request);

inline bool is_fault(const AttemptRecord& attempt) {
  const std::string_view outcome = attempt.outcome;
  return outcome != "ok" && outcome != "interrupted" && !attempt.was_cancelled();
}

// A stale connection does not, and a throttled or refused key does not while its pool has another.
inline bool uses_a_retry(const AttemptRecord& attempt) {
  return is_fault(attempt) && !attempt.outcome.starts_with("HTTP 4") &&
         !contains(attempt.outcome, "reused connection") && !contains(attempt.outcome, "rate_limit");
}

}  // namespace sluice::replay
