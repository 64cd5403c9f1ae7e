#include "sluice/limits/claim_terms.hpp"

#include "sluice/limits/pricing.hpp"

namespace sluice::limits {

Claim make_claim(const ClaimTerms& terms) {
  Claim claim;
  claim.team = terms.caller.team;
  claim.user = terms.caller.user;
  claim.workspace = terms.caller.workspace;
  claim.low_priority = terms.low_priority;
  claim.generation = terms.generation;
  claim.caller = scopes_of(terms.config, terms.caller, terms.route, terms.key);
  claim.input = terms.input;
  return claim;
}

Claim make_refresh_claim(const ClaimTerms& terms, const dialect::RequestSummary& refresh,
                         const config::Model& model, WallTime time) {
  Claim claim = make_claim(terms);
  claim.low_priority = claim.leaves_room = true;
  claim.input = refresh.estimated_input;
  claim.options = {{scopes_of(model), WorstCase(refresh, terms.route, model, time).charge()}};
  return claim;
}

Claim make_hedge_claim(const Claim& request) {
  Claim claim;
  claim.team = request.team;
  claim.user = request.user;
  claim.workspace = request.workspace;
  claim.low_priority = request.low_priority;
  claim.generation = request.generation;
  claim.caller = request.caller;
  claim.input = request.input;
  claim.on_overdraft = request.on_overdraft;
  return claim;
}

}  // namespace sluice::limits
