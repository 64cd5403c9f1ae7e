#pragma once

#include "sluice/config/catalogue.hpp"
#include "sluice/core/record.hpp"
#include "sluice/dialect/request.hpp"

// What a row says to a simulation.

namespace sluice::savings {

// Simulated time is the wall clock's, so that it has dates.
inline TimePoint simulated(WallTime time) {
  return TimePoint(time.time_since_epoch());
}

inline WallTime on_the_wall(TimePoint time) {
  return WallTime(time.time_since_epoch());
}

dialect::Endpoint endpoint_of(const RequestRecord& request);

// A row knows a deployment by its model and its provider.
inline bool was_at(const AttemptRecord& attempt, const config::Model& model) {
  return attempt.model == model.name &&
         (model.deployment.id.empty() || attempt.provider == model.provider->name);
}

// The model itself if it no longer has a deployment there; null if the catalogue lacks it.
config::ModelPtr deployment_of(const AttemptRecord& attempt, const config::Catalogue& catalogue);

// For a row from before turns were recorded, it is inferred from the caller and the cache miss.
TurnRecord turn_of(const RequestRecord& request);

}  // namespace sluice::savings
