#pragma once

#include <set>

#include "sluice/admin/budgets.hpp"
#include "sluice/admin/readings.hpp"

namespace sluice::admin {

// The budgets that a caller may see. `workspaces` are those that it has used.
std::vector<Budget> budgets_of_caller(const Sources& sources, const config::Key* key, const Caller& caller,
                                      const std::set<std::string>& workspaces, const TotalsLookup& totals_of);

}  // namespace sluice::admin
