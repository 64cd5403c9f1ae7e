#pragma once

#include "gateway/inference/inference.hpp"
#include "gateway/snapshot_store.hpp"
#include "gateway/warming/cache_warmer.hpp"

namespace sluice::gateway {

// One refresh of a held prompt. It is authenticated, restricted and planned afresh, like a request of its
// client's, and then may go only where its turn went. It never waits for a limit.
class Refresh {
 public:
  struct Dependencies {
    const SnapshotStore& snapshots;
    Authenticator& authenticator;
    const RequestScope::Dependencies& accounting;
    const Inference::Dependencies& inference;
  };

  Refresh(const Dependencies& dependencies, const HeldPrompt& held, net::Exchange& exchange);

  net::Task<RefreshResult> run();

 private:
  Result<routing::Plan> make_plan(const Principal& principal, Caller& caller) const;
  bool is_worth_it(const routing::Plan& plan) const;
  dialect::RequestSummary summary() const;
  net::Task<RefreshResult> admit_and_send(PlannedRequest& planned, const Principal& principal,
                                          RequestScope& scope);
  RefreshResult finish(AdmittedAttempt& admitted, RequestScope& scope) const;

  const Dependencies& dependencies_;
  const Inference::Dependencies& inference_;
  const HeldPrompt& held_;
  const std::shared_ptr<const Snapshot> snapshot_;
  Reply reply_;
  const Forwarded forwarded_;
  const RequestContext context_;
};

}  // namespace sluice::gateway
