#pragma once

#include <string_view>

#include "sluice/core/period.hpp"

namespace sluice::admin {

// As they were typed; empty where left out.
struct PeriodTerms {
  std::string_view since;
  std::string_view until;
  std::string_view month;
  std::string_view usual_span;  // the default for `since`, if none of the three is given; empty for all time
  std::string_view option_prefix;  // put before an option's name in an error message
};

// Throws BadInput.
Period read_period(const PeriodTerms& terms, const Calendar& calendar, WallTime now);

}  // namespace sluice::admin
