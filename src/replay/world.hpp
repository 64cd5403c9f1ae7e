#pragma once

#include "hindsight.hpp"
#include "planner.hpp"
#include "sluice/limits/admission.hpp"
#include "sluice/replay/comparison.hpp"

namespace sluice::replay {

// What the requests of one replay share.
struct World {
  World(config::Config policy, const std::vector<store::IssuedKey>& issued)
      : planner(std::move(policy), issued), admission(planner.config().server.max_waiting) {}

  // Nothing has gone otherwise than in its row for so long that queues and buckets have forgotten it.
  bool agrees_with_ledger() const { return now.time > strayed_at + 5min; }

  Planner planner;
  limits::Admission admission;
  Hindsight hindsight;
  limits::Moment now;
  TimePoint strayed_at;
  Comparison comparison;
};

}  // namespace sluice::replay
