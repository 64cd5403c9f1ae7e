#pragma once

#include <algorithm>
#include <cstdint>

namespace sluice::limits {

// Keeps hedges to a share of requests, so that they cannot double the load when everything is slow.
class HedgeAllowance {
 public:
  static constexpr std::int64_t burst = 3;

  // Each request earns `percent` hundredths of a hedge.
  void count_request(std::int64_t percent) {
    credit_ = std::min(burst * credit_per_hedge, credit_ + percent);
  }
  bool take() {
    if (credit_ < credit_per_hedge) return false;
    credit_ -= credit_per_hedge;
    return true;
  }
  void give_back() { count_request(credit_per_hedge); }

 private:
  static constexpr std::int64_t credit_per_hedge = 100;

  std::int64_t credit_ = burst * credit_per_hedge;
};

}  // namespace sluice::limits
