#include "sluice/admin/period.hpp"

#include <fmt/format.h>

#include "sluice/admin/query.hpp"

namespace sluice::admin {
namespace {

using std::chrono::days;

[[noreturn]] void reject(const PeriodTerms& terms, std::string_view message) {
  throw BadInput(fmt::format("{}{}", terms.option_prefix, message));
}

Period read_month(const PeriodTerms& terms) {
  if (!terms.since.empty() || !terms.until.empty())
    reject(terms, "month: give it without a first or last day");
  const auto first = parse_day(fmt::format("{}-01", terms.month));
  if (!first) reject(terms, "month: expected a month such as 2026-11");
  return {.since = first, .until = first_of_next_month(*first) - days(1)};
}

void read_until(const PeriodTerms& terms, const Calendar& calendar, Period& period) {
  period.until = parse_day(terms.until);
  period.until_time = calendar.parse_time(terms.until);
  if (!period.until && !period.until_time)
    reject(terms, "until: expected a date such as 2026-11-30, or a time such as 2026-11-30T15:00");
}

// A span in days covers whole calendar days, today included. Any other span is an exact duration.
void read_since(const PeriodTerms& terms, std::string_view since, const Calendar& calendar, WallTime now,
                Period& period) {
  const auto span = parse_duration(since);
  if (span && since.ends_with('d') && *span >= days(1)) {
    period.since = calendar.day_of(now) - std::chrono::ceil<days>(*span) + days(1);
  } else if (span) {
    period.since_time = now - *span;
  } else {
    period.since = parse_day(since);
    period.since_time = calendar.parse_time(since);
  }
  if (!period.since && !period.since_time) {
    reject(terms,
           "since: expected a span such as 7d or 2h, a date such as 2026-11-01, or a time such as "
           "2026-11-01T14:00");
  }
}

}  // namespace

Period read_period(const PeriodTerms& terms, const Calendar& calendar, WallTime now) {
  if (!terms.month.empty()) return read_month(terms);
  Period period;
  if (!terms.until.empty()) read_until(terms, calendar, period);
  const std::string_view since = terms.since.empty() && terms.until.empty() ? terms.usual_span : terms.since;
  if (since.empty()) return period;
  read_since(terms, since, calendar, now, period);

  // A script's exact span may begin after its last day, depending on when it runs. That period is empty.
  if (period.since_time && period.until && parse_duration(since)) return period;
  const auto last = period.last_day(calendar);
  if (last && period.first_day(calendar) > last)
    reject(terms, fmt::format("since is after {}until", terms.option_prefix));
  if (period.since_time && period.until_time && *period.since_time >= *period.until_time)
    reject(terms, fmt::format("since is not before {}until, whose time is excluded", terms.option_prefix));
  return period;
}

}  // namespace sluice::admin
