#pragma once

#include <algorithm>
#include <cstdint>

namespace sluice::limits {

// Keeps hedges to a share of requests, so that they cannot double the load when everything is slow.
class HedgeAllowance {
 public:
  static constexpr std::int64_t burst = 3;

  void count_request(std::int64_t percent) { credit_ = std::min(burst * price, credit_ + percent); }
  bool take() {
    if (credit_ < price) return false;
    credit_ -= price;
    return true;
  }
  void give_back() { count_request(price); }

 private:
  static constexpr std::int64_t price = 100;

  std::int64_t credit_ = burst * price;
};

}  // namespace sluice::limits
