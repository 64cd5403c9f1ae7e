#pragma once

#include "gateway/http/route_handler.hpp"
#include "gateway/inference/conversation.hpp"
#include "gateway/reasoning/request_reasoning.hpp"
#include "sluice/dialect/warming.hpp"
#include "sluice/routing/plan.hpp"

namespace sluice::gateway {

// All that is known of a request once it is planned. It stays valid while the answer is relayed, which the
// request's body does not.
struct PlannedRequest {
  const RequestContext& context;
  const Caller& caller;
  WallTime arrived;
  const dialect::RequestSummary summary;
  const routing::Plan plan;
  Conversation conversation;
  RequestReasoning reasoning;
  const dialect::Warming warming;

  const config::Policy& policy() const { return *plan.policy; }
  net::Waiter& waiter() const { return context.exchange.waiter(); }
};

}  // namespace sluice::gateway
