#pragma once

#include "sluice/cluster/member.hpp"
#include "sluice/config/config.hpp"
#include "sluice/net/waiter.hpp"
#include "sluice/telemetry/metrics.hpp"

namespace sluice::gateway {

struct Services;

// Joins a node's services to the others', through cluster.redis. Make it once the spend is restored, and
// before the loops run.
class ClusterLink {
 public:
  ClusterLink(Services& services, const config::Config& config);
  ClusterLink(const ClusterLink&) = delete;
  ClusterLink& operator=(const ClusterLink&) = delete;
  ~ClusterLink();

  void tell(cluster::PeerMessage note) { member_.broadcast(std::move(note)); }
  // Until this node and Redis know the same, unless Redis is away.
  net::Task<> catch_up(net::Waiter& waiter);

  bool is_standalone() const { return member_.status().error.has_value(); }
  // Why requests under a limit are refused, while they are.
  std::optional<std::string> refusal() const;
  std::vector<telemetry::Reading> readings() const;
  // For the dashboard.
  std::string status_json() const;
  // For `sluice budget`: see ClusterBudgets.
  std::string budgets_json() const;

 private:
  Services& services_;
  limits::ClusterAdmission::Options terms_;
  cluster::Member member_;
};

}  // namespace sluice::gateway
