#pragma once

#include <optional>

#include "sluice/core/calendar.hpp"

namespace sluice {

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

}  // namespace sluice
