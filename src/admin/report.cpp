#include "sluice/admin/report.hpp"

#include <fmt/format.h>

#include <ostream>

#include "sluice/admin/period.hpp"
#include "sluice/admin/readings.hpp"
#include "sluice/config/locations.hpp"
#include "sluice/core/text.hpp"

namespace sluice::admin {
namespace {

[[noreturn]] void reject(const ReportTerms& terms, std::string_view message) {
  throw BadInput(fmt::format("{}{}", terms.option_prefix, message));
}

void read_keys(const ReportTerms& terms, store::ReportQuery& query) {
  const std::string error_prefix = fmt::format("{}by: unknown key", terms.option_prefix);
  for (const std::string& name : terms.by) {
    const auto key = static_cast<store::ReportKey>(one_of(trim(name), store::report_key_names, error_prefix));
    if (!query.groups_by(key)) query.by.push_back(key);
  }
  if (query.by.empty()) query.by.push_back(store::ReportKey::model);
}

void set_baseline(const config::Config& config, const ReportTerms& terms, WallTime now, Report& report) {
  auto model = config.catalogue.find(terms.baseline);
  if (!model) {
    reject(terms, fmt::format(R"(baseline: unknown model "{}"; the closest are: {})", terms.baseline,
                              join(closest(terms.baseline, config.catalogue.model_names(), 3))));
  }
  if (!model->price)
    reject(terms, fmt::format("baseline: {0} has no price; set models.{0}.price", model->name));
  report.query.baseline = model->price->standard_at(now);
  report.style.baseline_name = model->name;
}

class BoundedText : public std::streambuf {
 public:
  std::string take() { return std::move(text_); }

 private:
  std::streamsize xsputn(const char* bytes, std::streamsize count) override {
    if (text_.size() + static_cast<std::size_t>(count) > largest_report) {
      throw BadInput(fmt::format("This report is larger than {} MiB. Ask for less, or use `sluice report`.",
                                 largest_report >> 20));
    }
    text_.append(bytes, static_cast<std::size_t>(count));
    return count;
  }
  int_type overflow(int_type byte) override {
    const char one = traits_type::to_char_type(byte);
    xsputn(&one, 1);
    return byte;
  }

  std::string text_;
};

}  // namespace

Report plan_report(const config::Config& config, const ReportTerms& terms, WallTime now) {
  Report report{.style = {.format = terms.format}};
  read_keys(terms, report.query);
  for (auto [key, value] : terms.only) {
    if (key == store::ReportKey::repository) value = config::normal_repository(value);
    report.query.only.emplace_back(key, std::move(value));
  }
  const Period period =
      read_period({terms.since, terms.until, terms.month, "30d", terms.option_prefix}, config.calendar, now);
  report.query.since = period.since;
  report.query.until = period.until;
  report.query.since_time = period.since_time;
  report.query.until_time = period.until_time;
  if (config.currency) report.style.currency = {config.currency->code, config.currency->per_usd};
  if (!terms.baseline.empty()) set_baseline(config, terms, now, report);
  return report;
}

std::vector<std::string_view> with_filter_names(std::vector<std::string_view> parameters) {
  for (const store::ReportKey key : report_filters) parameters.push_back(name_of(key));
  return parameters;
}

void add_filters(const Query& given, ReportTerms& terms) {
  for (const store::ReportKey key : report_filters) {
    if (std::string value = given[name_of(key)]; !value.empty())
      terms.only.emplace_back(key, std::move(value));
  }
}

ReportTerms report_terms(std::string_view query) {
  constexpr std::array<std::string_view, 2> formats{"json", "csv"};
  const Query given(query, with_filter_names({"since", "until", "month", "by", "baseline", "format"}));
  ReportTerms terms{given["since"], given["until"], given["month"], {}, given["baseline"]};
  add_filters(given, terms);
  const std::string by = given["by"];
  for (const std::string_view key : split_list(by)) terms.by.emplace_back(key);
  if (const std::string format = given["format"]; !format.empty())
    terms.format = parse_report_format(formats.at(one_of(format, formats, "unknown format"))).value();
  return terms;
}

bool fits_row_bounds(store::LedgerClient& ledger, const Calendar& calendar, const store::ReportQuery& query) {
  if (!query.needs_rows()) return true;
  const Period period = query.period();
  const std::int64_t of_its_days = ledger.count_requests(period.first_day(calendar).value_or(Day()),
                                                         period.last_day(calendar).value_or(Day::max()));
  if (of_its_days <= most_rows_reported) return true;
  if (of_its_days > most_rows_scanned || (!query.since_time && !query.until_time)) return false;
  const store::ReportQuery count{query.since, query.until, query.since_time, query.until_time};
  return ledger.report(count, {}).total.requests <= most_rows_reported;
}

std::string report_text(store::LedgerClient& ledger, const Calendar& calendar, const Report& report) {
  const store::ReportQuery& query = report.query;
  if (!fits_row_bounds(ledger, calendar, query)) {
    throw BadInput(
        fmt::format("This report would read more than {} requests one by one. Ask for fewer days, or use "
                    "`sluice report`.",
                    most_rows_reported));
  }
  BoundedText text;
  std::ostream out(&text);
  out.exceptions(std::ios::badbit);
  write_report(out, ledger, query, report.style);
  return text.take();
}

}  // namespace sluice::admin
