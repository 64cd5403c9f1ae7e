#pragma once

#include "admitter.hpp"
#include "sluice/core/failure.hpp"
#include "sluice/dialect/request.hpp"
#include "sluice/store/access.hpp"
#include "sluice/store/spend.hpp"

namespace sluice::gateway {

// The estimated input, and output up to the cap: with none, the model's, or else 32,768 tokens.
Usage worst_usage(const dialect::RequestSummary& request, const config::Route* route,
                  const config::Model& model);
limits::Charge worst_case(const dialect::RequestSummary& request, const config::Route* route,
                          const config::Model& model);

Failure budget_exceeded(const limits::Shortfall& shortfall, const config::Model& model,
                        const Calendar& calendar);

void restore_spend(Admitter& admitter, const config::Config& config, const std::vector<store::Spend>& spend,
                   Day today);
void apply_grants(Admitter& admitter, const std::vector<store::Grant>& grants);

// {"workspace:api": {"nanos": 1500000000, "tokens": 8192}}
std::string reservations_json(Admitter& admitter);

}  // namespace sluice::gateway
