#pragma once

#include "gateway/http/route_handler.hpp"

namespace sluice::gateway {

// GET /v1/models, /v1/models/{id} and /v1/offer.
class ModelsHandler final : public RouteHandler {
 public:
  bool serves(const RequestContext& context) const override;
  net::Task<Rejection> handle(const RequestContext& context) override;
};

}  // namespace sluice::gateway
