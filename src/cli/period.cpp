#include "period.hpp"

#include "commands.hpp"

namespace sluice::cli {
namespace {

using std::chrono::days;

// A span in days counts today as the first; any other is exact.
void read_since(const std::string& since, const Calendar& calendar, sluice::replay::Period& period) {
  const auto span = parse_duration(since);
  if (!span) {
    period.since = parse_day(since);
    if (!period.since)
      throw UsageError("--since: expected a span such as 7d or 2h, or a date such as 2026-11-01");
  } else if (since.ends_with('d') && *span >= days(1)) {
    period.since = calendar.day_of(WallClock::now()) - std::chrono::ceil<days>(*span) + days(1);
  } else {
    period.since_time = WallClock::now() - *span;
  }
}

}  // namespace

sluice::replay::Period read_period(const PeriodOptions& options, const Calendar& calendar,
                                   const std::string& usual_span) {
  if (!options.month.empty()) {
    const auto first = parse_day(options.month + "-01");
    if (!first) throw UsageError("--month: expected a month such as 2026-11");
    return {first, first_of_next_month(*first) - days(1)};
  }
  sluice::replay::Period period;
  if (!options.until.empty()) {
    period.until = parse_day(options.until);
    if (!period.until) throw UsageError("--until: expected a date such as 2026-11-30");
  }
  if (!options.since.empty() || !period.until)
    read_since(options.since.empty() ? usual_span : options.since, calendar, period);
  if (period.until && period.since > period.until) throw UsageError("--since is after --until");
  return period;
}

}  // namespace sluice::cli
