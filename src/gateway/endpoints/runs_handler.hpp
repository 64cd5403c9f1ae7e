#pragma once

#include "gateway/http/route_handler.hpp"
#include "gateway/observe/run_totals.hpp"

namespace sluice::gateway {

// GET /v1/runs/{id}.
class RunsHandler final : public RouteHandler {
 public:
  explicit RunsHandler(const RunTotals& runs) : runs_(runs) {}

  bool serves(const RequestContext& context) const override;
  net::Task<Rejection> handle(const RequestContext& context) override;

 private:
  const RunTotals& runs_;
};

}  // namespace sluice::gateway
