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

  Planner planner;
  limits::Admission admission;
  Hindsight hindsight;
  limits::Moment now;
  Comparison comparison;
};

}  // namespace sluice::replay
