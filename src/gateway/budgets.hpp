#pragma once

#include "admitter.hpp"
#include "sluice/core/failure.hpp"
#include "sluice/store/access.hpp"
#include "sluice/store/spend.hpp"

namespace sluice::gateway {

Failure budget_exceeded(const limits::Shortfall& shortfall, const config::Model& model,
                        const Calendar& calendar);

void restore_spend(Admitter& admitter, const config::Config& config, const std::vector<store::Spend>& spend,
                   Day today);
void apply_grants(Admitter& admitter, const std::vector<store::Grant>& grants);

// {"workspace:api": {"nanos": 1500000000, "tokens": 8192}}
std::string reservations_json(Admitter& admitter);

}  // namespace sluice::gateway
