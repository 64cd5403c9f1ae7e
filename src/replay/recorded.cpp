#include "recorded.hpp"

#include <algorithm>

namespace sluice::replay {
TimePoint asked_at(const RequestRecord& request) {
  Duration reading = request.took - request.waited;
  if (!request.attempts.empty()) {
    const AttemptRecord& first = *std::ranges::min_element(request.attempts, {}, &AttemptRecord::started);
    reading = first.started - first.waited;
  }
  return simulated(request.arrived) + std::max(reading, Duration::zero());
}

dialect::RequestSummary summary_of(const RequestRecord& request) {
  const Demand& demand = request.demand;
  dialect::RequestSummary summary{.endpoint = savings::endpoint_of(request),
                                  .stream = request.streamed,
                                  .output_cap = demand.output_cap,
                                  .answers = demand.answers,
                                  .estimated_input = demand.estimated_input};
  if (demand.operation.empty() && !request.attempts.empty()) {
    summary.estimated_input = request.attempts.back().usage.input;
    summary.output_cap = request.attempts.back().usage.output;
  }
  return summary;
}

}  // namespace sluice::replay
