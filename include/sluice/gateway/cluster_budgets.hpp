#pragma once

#include "sluice/limits/admission.hpp"

namespace sluice::gateway {

// What a daemon with cluster.redis answers on this path of its control socket.
inline constexpr std::string_view cluster_budgets_path = "/cluster/budgets";
// Any daemon answers the same here. On a single node, the totals should equal the ledger's.
inline constexpr std::string_view counted_budgets_path = "/budgets";

struct ClusterBudgets {
  std::vector<limits::AccountTotals> totals;  // of all nodes together
  std::optional<std::string> error;  // set while Redis is away, and the other nodes' part may be out of date
};

std::string write_json(const ClusterBudgets& budgets);
std::optional<ClusterBudgets> read_cluster_budgets(std::string_view json);

}  // namespace sluice::gateway
