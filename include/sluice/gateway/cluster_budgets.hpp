#pragma once

#include "sluice/limits/admission.hpp"

namespace sluice::gateway {

// What a daemon with cluster.redis answers on this path of its control socket.
inline constexpr std::string_view cluster_budgets_path = "/cluster/budgets";

struct ClusterBudgets {
  std::vector<limits::AccountTotals> tabs;  // of all nodes together
  std::optional<std::string> trouble;       // why the others' part is only as last known
};

std::string write_json(const ClusterBudgets& budgets);
std::optional<ClusterBudgets> read_cluster_budgets(std::string_view json);

}  // namespace sluice::gateway
