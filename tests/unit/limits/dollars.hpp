#pragma once

#include "sluice/core/money.hpp"

namespace sluice::limits {

inline Money dollars(std::int64_t count) {
  return Money::from_nanos(count * Money::nanos_per_dollar);
}

}  // namespace sluice::limits
