#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "sluice/core/time.hpp"

namespace sluice {

// A date on the wall calendar of the configured time zone.
using Day = std::chrono::local_days;

Day first_of_week(Day day);  // a Monday
Day first_of_month(Day day);
Day first_of_next_month(Day day);
std::string format_day(Day day);
std::optional<Day> parse_day(std::string_view text);               // "2026-11-30"
std::string format_timestamp(WallTime time);                       // "2026-11-30T12:00:00Z"
std::optional<WallTime> parse_timestamp(const std::string& text);  // RFC 3339

// Where days and months begin. Cheap to copy, and safe to use from any thread.
class Calendar {
 public:
  Calendar();  // in the process's time zone
  static std::optional<Calendar> in_zone(const std::string& name);
  // The zone that TZ names, if it cannot be loaded. The process's zone is then UTC.
  static std::optional<std::string> unknown_process_zone();

  Day day_of(WallTime time) const;
  // On a day whose midnight a clock change skips or repeats, the first instant that has its date.
  WallTime start_of(Day day) const;
  // "2026-11-30 00:00 +08:00"
  std::string format(WallTime time) const;
  // "2026-11-30 00:00:07"
  std::string format_seconds(WallTime time) const;
  // A date and a time of day: "2026-11-30T14:00". A space may stand for the T, the minutes may be left out,
  // and seconds may follow. It is in this zone unless it ends in Z or an offset.
  std::optional<WallTime> parse_time(std::string_view text) const;

  // "Asia/Shanghai". Nothing for a process's zone whose file does not lie in the zone database.
  std::optional<std::string> zone_name() const;
  Duration utc_offset(WallTime time) const;

 private:
  struct Zone;
  explicit Calendar(std::shared_ptr<const Zone> zone) : zone_(std::move(zone)) {}

  std::shared_ptr<const Zone> zone_;
};

}  // namespace sluice
