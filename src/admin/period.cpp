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

}  // namespace

Period read_period(const PeriodTerms& terms, const Calendar& calendar, WallTime now) {
  if (!terms.month.empty()) return read_month(terms);
  Period period;
  if (!terms.until.empty()) {
    period.until = parse_day(terms.until);
    if (!period.until) reject(terms, "until: expected a date such as 2026-11-30");
    if (terms.since.empty()) return period;
  }
  const std::string_view since = terms.since.empty() ? terms.usual_span : terms.since;
  const auto span = parse_duration(since);
  // A span in days covers whole calendar days, today included. Any other span is an exact duration.
  if (span && since.ends_with('d') && *span >= days(1)) {
    period.since = calendar.day_of(now) - std::chrono::ceil<days>(*span) + days(1);
  } else if (span) {
    period.since_time = now - *span;
  } else {
    period.since = parse_day(since);
    if (!period.since) reject(terms, "since: expected a span such as 7d or 2h, or a date such as 2026-11-01");
  }
  if (period.since && period.until && *period.since > *period.until)
    reject(terms, fmt::format("since is after {}until", terms.option_prefix));
  return period;
}

}  // namespace sluice::admin
