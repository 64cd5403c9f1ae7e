#pragma once

#include "sluice/dialect/request.hpp"
#include "sluice/limits/admission.hpp"

namespace sluice::limits {

// What a request tells admission about itself. What it refers to must outlive the claims made from it.
struct ClaimTerms {
  const config::Config& config;
  const Caller& caller;
  const config::Route* route = nullptr;
  const config::Key* key = nullptr;
  bool low_priority = false;
  Tokens input = 0;
  std::uint64_t generation = 0;  // of the config
};

// Each returns a claim that has no options yet.
Claim make_claim(const ClaimTerms& terms);
// A hedge is admitted like a second request on the same terms, overdraft included.
Claim make_hedge_claim(const Claim& request);

// With its one option, which reserves for a miss. The terms' input and priority are not used.
Claim make_refresh_claim(const ClaimTerms& terms, const dialect::RequestSummary& refresh,
                         const config::Model& model, WallTime time);

}  // namespace sluice::limits
