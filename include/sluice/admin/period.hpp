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

  // The earliest and the latest time there is, for an open end. The end is not included.
  WallTime start(const Calendar& calendar) const;
  WallTime end(const Calendar& calendar) const;
  // The days that it touches. Nothing for an open end.
  std::optional<Day> first_day(const Calendar& calendar) const;
  std::optional<Day> last_day(const Calendar& calendar) const;
  // The last day that one of its requests may be recorded under. One that arrived before `until_time` may
  // have made its last attempt after midnight.
  std::optional<Day> last_recorded_day(const Calendar& calendar) const;
};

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
