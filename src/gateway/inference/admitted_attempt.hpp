#pragma once

#include <memory>

#include "gateway/accounting/model_health.hpp"
#include "gateway/accounting/request_scope.hpp"
#include "gateway/inference/attempt.hpp"

namespace sluice::gateway {

// An attempt, with its grant from admission and its permit from the model's health. It is recorded and
// charged exactly once: by record_and_charge(), or else by the destructor.
class AdmittedAttempt {
 public:
  struct Grant {
    std::size_t position = 0;          // of the model in the chain
    std::optional<Tokens> fitted_cap;  // set if the budget could not cover the request's own cap
    // A hedge has a lease of its own. Any other attempt was granted on the scope's lease.
    std::unique_ptr<Lease> hedge_lease;
    std::optional<std::uint64_t> provider_key;  // the hash of the only one that will do
  };

  AdmittedAttempt(RequestScope& scope, Grant grant, ModelHealth::Permit permit, Attempt::Setting setting,
                  dialect::Outgoing outgoing, net::Client& client, net::Waiter& waiter);
  AdmittedAttempt(const AdmittedAttempt&) = delete;
  AdmittedAttempt& operator=(const AdmittedAttempt&) = delete;
  ~AdmittedAttempt();

  Attempt& attempt() { return attempt_; }
  const Attempt& attempt() const { return attempt_; }
  std::size_t position() const { return grant_.position; }
  ModelHealth::Permit& permit() { return permit_; }
  // The names of what the model could not be given.
  const std::string& dropped() const { return dropped_; }
  bool has_added_marks() const { return has_added_marks_; }

  // For a hedge that has won. Its lease replaces the scope's, which frees the slower attempt's slots; a retry
  // then stays under the caller's limits.
  void hand_lease_to_scope();
  // What to charge if the process dies before this attempt ends.
  AttemptRecord record_if_interrupted(const config::Route* route) const;
  // Adds the attempt to the request's record, charges its cost, frees the model's slots, and reports it.
  void record_and_charge();

 private:
  RequestScope& scope_;
  Grant grant_;
  ModelHealth::Permit permit_;
  std::string dropped_;
  bool has_added_marks_;
  Attempt attempt_;
  bool is_charged_ = false;
};

// An attempt whose output the client will get.
using Answer = std::unique_ptr<AdmittedAttempt>;

}  // namespace sluice::gateway
