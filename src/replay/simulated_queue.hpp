#pragma once

#include <optional>
#include <vector>

#include "planned_row.hpp"
#include "recorded_wait.hpp"

namespace sluice::replay {

// One request's wait for admission. Like the daemon's Lease, it accepts one more model after each `patience`.
class SimulatedQueue {
 public:
  // `models` are positions in the chain, the best first. `waited` is what the request has used of max_wait.
  SimulatedQueue(PlannedRow& row, std::vector<std::size_t> models, const RecordedWait& wait, Duration waited);

  // Asks admission. Returns when to ask again, or nothing once the claim's verdict is final.
  std::optional<TimePoint> step();
  // The model that the verdict is about.
  std::size_t position() const { return models_[row_.claim().option()]; }
  // How long it has waited, a repeated wait included.
  Duration waited() const { return row_.now() - began_; }

 private:
  TimePoint accepts_at(std::size_t option) const;

  PlannedRow& row_;
  std::vector<std::size_t> models_;
  std::size_t accepted_ = 1;
  TimePoint began_;
  TimePoint patient_since_;
  TimePoint give_up_at_;
};

}  // namespace sluice::replay
