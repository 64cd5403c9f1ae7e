#pragma once

#include "gateway/http/route_handler.hpp"

namespace sluice::gateway {

// A browser's OPTIONS request, which carries no key. The router has added the CORS headers.
class PreflightHandler final : public RouteHandler {
 public:
  bool serves(const RequestContext& context) const override { return context.method() == "OPTIONS"; }

  net::Task<Rejection> handle(const RequestContext& context) override {
    context.reply.send(204, "");
    co_return std::nullopt;
  }
};

}  // namespace sluice::gateway
