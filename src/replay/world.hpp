#pragma once

#include "inferred_health.hpp"
#include "planner.hpp"
#include "sluice/limits/admission.hpp"
#include "sluice/replay/comparison.hpp"
#include "sluice/savings/conversation_replay.hpp"

namespace sluice::replay {

// What the requests of one replay share.
struct World {
  World(config::Config policy, const config::Catalogue& current, const std::vector<store::IssuedKey>& issued)
      : planner(std::move(policy), current, issued), admission(planner.config().server.max_waiting) {}

  // True if every request has gone as its row says for five minutes, by when an earlier difference no longer
  // shows in queues and buckets.
  bool agrees_with_ledger() const { return now.time > diverged_at + 5min; }

  Planner planner;
  limits::Admission admission;
  InferredHealth health;
  savings::ConversationReplay conversations{planner.config().catalogue, planner.config().keeps_any_warm()};
  limits::Moment now;
  TimePoint diverged_at;
  Comparison comparison;
  std::vector<routing::Standing> standings;  // scratch space, to save an allocation for each choice
};

}  // namespace sluice::replay
