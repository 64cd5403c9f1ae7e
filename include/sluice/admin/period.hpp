#pragma once

#include <optional>
#include <string_view>

#include "sluice/core/calendar.hpp"

namespace sluice::admin {

// Which requests a report or a replay counts.
struct Period {
  std::optional<Day> since;
  std::optional<Day> until;            // included
  std::optional<WallTime> since_time;  // only those that arrived then or later
  std::optional<WallTime> until_time;  // only those that arrived before then
};

// As they were typed; empty where left out.
struct PeriodTerms {
  std::string_view since;
  std::string_view until;
  std::string_view month;
  std::string_view usual_span;     // the default for `since`, if none of the three is given
  std::string_view option_prefix;  // put before an option's name in an error message
};

// Throws BadInput.
Period read_period(const PeriodTerms& terms, const Calendar& calendar, WallTime now);

}  // namespace sluice::admin
