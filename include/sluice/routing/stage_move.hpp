#pragma once

#include <optional>

#include "sluice/dialect/request.hpp"
#include "sluice/routing/plan.hpp"

// When a conversation follows its stage to another model. The daemon and `sluice replay` both run this.

namespace sluice::routing {

// What a conversation's answers so far say about a move.
struct StageState {
  config::Stage stage = config::Stage::exploring;  // that the last turn was planned for
  Tokens usual_output = 0;
  bool last_has_reasoning = false;

  static StageState after(const StageState* earlier, const Plan& plan, Tokens output, bool has_reasoning);
};

struct StageMove {
  StageState earlier;
  std::uint64_t first_model = 0;  // the hash of the name that the last turn's chain began with
  Tokens input = 0;
  Tokens cached = 0;  // the part of it that this model has in its cache now
  bool caches = false;
  dialect::Endpoint endpoint;
  bool has_own_marks = false;
  bool is_side = false;
  bool in_reasoning_loop = false;  // a tool loop is open, and the model has reasoned in it
  WallTime time;
};

// The plan for the request's stage, or that for the conversation's earlier stage if a move to a cheaper model
// must wait. `move` is empty for a conversation's first turn.
Result<Plan> make_staged_plan(const config::Config& config, PlanRequest request,
                              const std::optional<StageMove>& move);

}  // namespace sluice::routing
