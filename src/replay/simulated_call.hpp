#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "planned_row.hpp"

namespace sluice::replay {

// A call to a model that admission has granted, and perhaps a hedge beside it. Each takes as long, and ends
// in the same way, as the recorded attempt that the Script gives it.
class SimulatedCall {
 public:
  // Attempts that fail or lose are added to `attempts` as they end.
  SimulatedCall(PlannedRow& row, const config::Model& model, std::vector<AttemptRecord>& attempts);

  // Does what is due now. Returns when more is due, or nothing once all its attempts have ended and are
  // charged.
  std::optional<TimePoint> step();
  // Set if one of its attempts played the row's last, after which the request makes no more.
  std::optional<AttemptRecord>& ending() { return ending_; }

 private:
  struct Call {
    const AttemptRecord* role = nullptr;  // the recorded attempt that it plays
    const config::Model* model = nullptr;
    TimePoint started;

    TimePoint ends() const { return started + role->took; }
  };

  void begin_hedge(const config::Model& model);
  std::size_t position_of(const config::Model& model) const;
  Usage usage_of(const Call& call);
  void drop_hedge();
  void end_first(Call first);
  void conclude(const Call& call, limits::Claim& claim);

  PlannedRow& row_;
  World& world_;
  std::vector<AttemptRecord>& attempts_;
  std::optional<Call> first_;
  std::optional<Call> hedge_;
  std::unique_ptr<limits::Claim> hedge_claim_;  // while the hedge runs
  bool has_hedge_won_ = false;
  std::optional<AttemptRecord> ending_;
};

}  // namespace sluice::replay
