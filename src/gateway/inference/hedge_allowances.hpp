#pragma once

#include <string_view>

#include "gateway/shared_cache.hpp"
#include "sluice/core/text.hpp"
#include "sluice/limits/hedge_allowance.hpp"

namespace sluice::gateway {

// Each route's limits::HedgeAllowance, for all loops.
class HedgeAllowances {
 public:
  void count_request(std::string_view route, std::int64_t percent) {
    by_route_.update(stable_hash(route),
                     [&](limits::HedgeAllowance& allowance) { allowance.count_request(percent); });
  }
  bool take(std::string_view route) {
    bool is_allowed = false;
    by_route_.update(stable_hash(route),
                     [&](limits::HedgeAllowance& allowance) { is_allowed = allowance.take(); });
    return is_allowed;
  }
  void give_back(std::string_view route) {
    by_route_.update(stable_hash(route), [](limits::HedgeAllowance& allowance) { allowance.give_back(); });
  }

 private:
  SharedCache<limits::HedgeAllowance> by_route_;
};

}  // namespace sluice::gateway
