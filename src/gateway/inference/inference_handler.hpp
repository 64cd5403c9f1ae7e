#pragma once

#include "gateway/inference/inference.hpp"

namespace sluice::gateway {

// The routes that call a model. It checks a request's head, and then runs an Inference in a RequestScope.
class InferenceHandler final : public RouteHandler {
 public:
  InferenceHandler(const RequestScope::Dependencies& accounting, const Inference::Dependencies& dependencies)
      : accounting_(accounting), dependencies_(dependencies) {}

  bool serves(const RequestContext& context) const override { return context.endpoint.has_value(); }
  net::Task<Rejection> handle(const RequestContext& context) override;

 private:
  const RequestScope::Dependencies& accounting_;
  const Inference::Dependencies& dependencies_;
};

}  // namespace sluice::gateway
