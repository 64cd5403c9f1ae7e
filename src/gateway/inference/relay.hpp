#pragma once

#include "gateway/inference/admitted_attempt.hpp"
#include "gateway/inference/planned_request.hpp"
#include "gateway/warming/turn_warming.hpp"

namespace sluice::gateway {

// Sends an answer to the client, charges it, and finishes the scope. No other model can replace the answer
// now, so a stream that breaks ends with an error event.
net::Task<> relay(Answer answer, PlannedRequest& planned, TurnWarming& warming, RequestScope& scope);

}  // namespace sluice::gateway
