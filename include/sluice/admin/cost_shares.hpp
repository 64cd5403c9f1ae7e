#pragma once

#include <span>
#include <string>
#include <vector>

#include "sluice/core/record.hpp"

namespace sluice::admin {

// What one kind of content cost over many requests.
struct CostShare {
  std::string_view part;  // a context part's name, "output", "failed" for lost attempts, or "other"
  std::string tool;       // only for results, and only where it is known
  Money cost;
};

// They add up to the requests' priced cost, and the dearest comes first. Each request's input cost is divided
// among its parts by their tokens.
std::vector<CostShare> cost_shares(std::span<const RequestRecord> requests);

}  // namespace sluice::admin
