#pragma once

#include "sluice/core/calendar.hpp"
#include "sluice/core/time.hpp"

namespace sluice::limits {

// The present, on the steady clock and in the configured time zone.
struct Moment {
  TimePoint time;
  Day day;
};

}  // namespace sluice::limits
