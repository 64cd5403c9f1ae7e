#include "sluice/core/calendar.hpp"

#include <cctz/time_zone.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "sluice/core/text.hpp"
#include "sluice/core/zone_database.hpp"

namespace sluice {
namespace {

using std::chrono::year_month_day;

constexpr cctz::civil_day epoch(1970, 1, 1);

// A later time is beyond what WallTime can hold.
template <class Unit>
WallTime to_wall_time(std::chrono::sys_time<Unit> time) {
  constexpr std::chrono::sys_days latest(std::chrono::year(2200) / 1 / 1);
  return std::clamp<std::chrono::sys_time<Unit>>(time, {}, latest);
}

// Empty if TZ is not set, or stands for the machine's own zone.
std::string zone_in_environment() {
  const char* const value = std::getenv("TZ");  // NOLINT(concurrency-mt-unsafe): cctz reads it likewise
  std::string_view name = value == nullptr ? "" : value;
  if (name.starts_with(':')) name.remove_prefix(1);
  return std::string(name == "localtime" ? "" : name);
}

}  // namespace

Day first_of_week(Day day) {
  return day - (std::chrono::weekday(day) - std::chrono::Monday);
}

Day first_of_month(Day day) {
  const year_month_day date(day);
  return Day(date.year() / date.month() / 1);
}

Day first_of_next_month(Day day) {
  return Day(year_month_day(first_of_month(day)) + std::chrono::months(1));
}

std::string format_timestamp(WallTime time) {
  return cctz::format("%Y-%m-%dT%H:%M:%SZ", time, cctz::utc_time_zone());
}

std::string format_day(Day day) {
  const year_month_day date(day);
  return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                     static_cast<unsigned>(date.day()));
}

std::optional<Day> parse_day(std::string_view text) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return std::nullopt;
  const auto year = parse_integer(text.substr(0, 4));
  const auto month = parse_integer(text.substr(5, 2));
  const auto day = parse_integer(text.substr(8, 2));
  if (!year || !month || !day || *year < 0 || *month < 0 || *day < 0) return std::nullopt;
  const auto date =
      std::chrono::year(static_cast<int>(*year)) / static_cast<int>(*month) / static_cast<int>(*day);
  return date.ok() ? std::optional(Day(date)) : std::nullopt;
}

std::optional<WallTime> parse_timestamp(const std::string& text) {
  std::chrono::sys_seconds time;
  if (!cctz::parse("%Y-%m-%dT%H:%M:%E*S%Ez", text, cctz::utc_time_zone(), &time)) return std::nullopt;
  return to_wall_time(time);
}

struct Calendar::Zone {
  cctz::time_zone rules;
  std::string name;  // or the path of its file
};

Calendar::Calendar() {
  const std::string name = zone_in_environment();
  if (const auto named = name.empty() ? std::nullopt : in_zone(name)) {
    zone_ = named->zone_;
  } else {
    const cctz::time_zone local = cctz::local_time_zone();
    zone_ = std::make_shared<Zone>(Zone{local, local.name()});
  }
}

std::optional<Calendar> Calendar::in_zone(const std::string& name) {
  Zone zone{.name = name};
  if (!cctz::load_time_zone(name, &zone.rules)) {
    // cctz looks only in TZDIR or /usr/share/zoneinfo.
    const auto database = find_zone_database();
    if (!database || !cctz::load_time_zone(*database / name, &zone.rules)) return std::nullopt;
  }
  return Calendar(std::make_shared<Zone>(zone));
}

std::optional<std::string> Calendar::unknown_process_zone() {
  std::string name = zone_in_environment();
  if (name.empty() || name == "UTC0" || in_zone(name)) return std::nullopt;
  return name;
}

Day Calendar::day_of(WallTime time) const {
  // Cached for each second: every request asks several times, and a day always begins on a whole second.
  thread_local struct {
    cctz::time_zone rules;
    std::optional<std::chrono::sys_seconds> second;
    Day day;
  } last;
  const auto second = std::chrono::floor<std::chrono::seconds>(time);
  if (last.second != second || last.rules != zone_->rules) {
    last = {zone_->rules, second,
            Day(std::chrono::days(cctz::civil_day(cctz::convert(second, zone_->rules)) - epoch))};
  }
  return last.day;
}

WallTime Calendar::start_of(Day day) const {
  return to_wall_time(
      cctz::convert(cctz::civil_second(epoch + day.time_since_epoch().count()), zone_->rules));
}

std::string Calendar::format(WallTime time) const {
  return cctz::format("%Y-%m-%d %H:%M %Ez", time, zone_->rules);
}

std::string Calendar::format_seconds(WallTime time) const {
  return cctz::format("%Y-%m-%d %H:%M:%S", time, zone_->rules);
}

std::optional<WallTime> Calendar::parse_time(std::string_view text) const {
  constexpr std::size_t date_length = 10;
  if (text.size() <= date_length || !parse_day(text.substr(0, date_length))) return std::nullopt;
  std::string spaced(text);
  if (to_lower(spaced[date_length]) == 't') spaced[date_length] = ' ';
  if (spaced[date_length] != ' ') return std::nullopt;
  for (const std::string_view clock : {"%H", "%H:%M", "%H:%M:%E*S"}) {
    for (const std::string_view offset : {"", " %Ez"}) {
      std::chrono::sys_time<std::chrono::milliseconds> time;
      if (cctz::parse(fmt::format("%Y-%m-%d {}{}", clock, offset), spaced, zone_->rules, &time))
        return to_wall_time(time);
    }
  }
  return std::nullopt;
}

std::optional<std::string> Calendar::zone_name() const {
  constexpr std::string_view database = "/zoneinfo/";
  std::string name = zone_->name;
  if (!name.starts_with('/')) return name;
  std::error_code unreadable;
  const std::string file = std::filesystem::canonical(name, unreadable);
  const std::size_t found = file.rfind(database);
  return found == std::string::npos ? std::nullopt : std::optional(file.substr(found + database.size()));
}

Duration Calendar::utc_offset(WallTime time) const {
  return std::chrono::seconds(zone_->rules.lookup(time).offset);
}

}  // namespace sluice
