#include "sluice/core/period.hpp"

#include <algorithm>

namespace sluice {

WallTime Period::start(const Calendar& calendar) const {
  return since_time.value_or(since ? calendar.start_of(*since) : WallTime::min());
}

WallTime Period::end(const Calendar& calendar) const {
  return until_time.value_or(until ? calendar.start_of(*until + std::chrono::days(1)) : WallTime::max());
}

std::optional<Day> Period::first_day(const Calendar& calendar) const {
  return since_time ? std::max(since, std::optional(calendar.day_of(*since_time))) : since;
}

std::optional<Day> Period::last_day(const Calendar& calendar) const {
  return until_time ? calendar.day_of(*until_time - Duration(1)) : until;
}

std::optional<Day> Period::last_recorded_day(const Calendar& calendar) const {
  return until_time ? calendar.day_of(*until_time - Duration(1)) + std::chrono::days(1) : until;
}

}  // namespace sluice
