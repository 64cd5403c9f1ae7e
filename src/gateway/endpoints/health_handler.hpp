#pragma once

#include <atomic>

#include "gateway/cluster/cluster_link.hpp"
#include "gateway/http/route_handler.hpp"

namespace sluice::gateway {

// /healthz and /readyz. They need no key, and a load balancer may ask under any Host.
class HealthHandler final : public RouteHandler {
 public:
  // `cluster` is null on a single node.
  HealthHandler(const store::Ledger& ledger, const ClusterLink* cluster)
      : ledger_(ledger), cluster_(cluster) {}

  bool serves(const RequestContext& context) const override {
    return context.path == "/healthz" || context.path == "/readyz";
  }
  bool accepts_any_host() const override { return true; }
  net::Task<Rejection> handle(const RequestContext& context) override;

  void send_readiness(Reply& reply) const;
  void begin_drain() { is_draining_ = true; }

 private:
  std::optional<std::string> reason_not_ready() const;

  const store::Ledger& ledger_;
  const ClusterLink* cluster_;
  std::atomic<bool> is_draining_ = false;
};

}  // namespace sluice::gateway
