#pragma once

#include "sluice/admin/query.hpp"
#include "sluice/admin/report_writer.hpp"
#include "sluice/config/config.hpp"

namespace sluice::admin {

// The keys that a report can be filtered by.
inline constexpr std::array report_filters{store::ReportKey::user,      store::ReportKey::team,
                                           store::ReportKey::workspace, store::ReportKey::model,
                                           store::ReportKey::key,       store::ReportKey::repository};

// A report as it is asked for, on the command line or in a URL.
struct ReportTerms {
  std::string since;
  std::string until;
  std::string month;
  std::vector<std::string> by;
  std::string baseline;
  ReportFormat format = ReportFormat::json;
  std::string_view option_prefix;  // put before an option's name in an error message
  std::vector<std::pair<store::ReportKey, std::string>> only;
};

struct Report {
  store::ReportQuery query;
  ReportStyle style;
};

// Reads the filters among `given`, which must know their names.
void add_filters(const Query& given, ReportTerms& terms);
std::vector<std::string_view> with_filter_names(std::vector<std::string_view> parameters);
// Throws BadInput.
Report plan_report(const config::Config& config, const ReportTerms& terms, WallTime now);

// The daemon reads no more requests than this for one report; `sluice report` has no such bound.
inline constexpr std::int64_t most_rows_reported = 100'000;
// To find the requests of a part of a day it passes over the day's others, up to this many.
inline constexpr std::int64_t most_rows_scanned = 1'000'000;
inline constexpr std::size_t largest_report = std::size_t{32} << 20;

// Whether the query stays within those bounds on rows.
bool fits_row_bounds(store::LedgerClient& ledger, const Calendar& calendar, const store::ReportQuery& query);

// What `sluice report` would print. Throws BadInput if it is too large.
std::string report_text(store::LedgerClient& ledger, const Calendar& calendar, const Report& report);

}  // namespace sluice::admin
