#include "sluice/admin/report.hpp"

#include <fmt/format.h>

#include <ostream>

#include "sluice/admin/readings.hpp"
#include "sluice/core/text.hpp"

namespace sluice::admin {
namespace {

using std::chrono::days;

[[noreturn]] void complain(const ReportTerms& terms, std::string_view complaint) {
  throw BadInput(fmt::format("{}{}", terms.option_prefix, complaint));
}

void read_period(const ReportTerms& terms, const Calendar& calendar, WallTime now,
                 store::ReportQuery& query) {
  if (!terms.month.empty()) {
    if (!terms.since.empty() || !terms.until.empty())
      complain(terms, "month: give it without a first or last day");
    query.since = parse_day(terms.month + "-01");
    if (!query.since) complain(terms, "month: expected a month such as 2026-11");
    query.until = first_of_next_month(*query.since) - days(1);
    return;
  }
  if (!terms.until.empty()) {
    query.until = parse_day(terms.until);
    if (!query.until) complain(terms, "until: expected a date such as 2026-11-30");
    if (terms.since.empty()) return;
  }
  const std::string since = terms.since.empty() ? "30d" : terms.since;
  const auto span = parse_duration(since);
  if (span && since.ends_with('d') && *span >= days(1)) {
    query.since = calendar.day_of(now) - std::chrono::ceil<days>(*span) + days(1);
  } else if (span) {
    query.since_time = now - *span;
  } else {
    query.since = parse_day(since);
    if (!query.since)
      complain(terms, "since: expected a span such as 7d or 2h, or a date such as 2026-11-01");
  }
  if (query.since && query.until && *query.since > *query.until)
    complain(terms, fmt::format("since is after {}until", terms.option_prefix));
}

void read_keys(const ReportTerms& terms, store::ReportQuery& query) {
  const std::string complaint = fmt::format("{}by: unknown key", terms.option_prefix);
  for (const std::string& name : terms.by) {
    const auto key = static_cast<store::ReportKey>(one_of(trim(name), store::report_key_names, complaint));
    if (!query.groups_by(key)) query.by.push_back(key);
  }
  if (query.by.empty()) query.by.push_back(store::ReportKey::model);
}

config::ModelPtr baseline_model(const config::Config& config, const ReportTerms& terms) {
  auto model = config.catalogue.find(terms.baseline);
  if (!model) {
    complain(terms, fmt::format(R"(baseline: unknown model "{}"; the closest are: {})", terms.baseline,
                                join(closest(terms.baseline, config.catalogue.model_names(), 3))));
  }
  if (!model->price)
    complain(terms, fmt::format("baseline: {0} has no price; set models.{0}.price", model->name));
  return model;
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
  read_period(terms, config.calendar, now, report.query);
  if (config.currency) report.style.currency = {config.currency->code, config.currency->per_usd};
  if (!terms.baseline.empty()) {
    const auto model = baseline_model(config, terms);
    report.query.baseline = model->price;
    report.style.baseline_name = model->name;
  }
  return report;
}

ReportTerms report_terms(std::string_view query) {
  constexpr std::array<std::string_view, 6> parameters{"since", "until", "month", "by", "baseline", "format"};
  constexpr std::array<std::string_view, 2> formats{"json", "csv"};
  const Query given(query, parameters);
  ReportTerms terms{given["since"], given["until"], given["month"], {}, given["baseline"]};
  const std::string by = given["by"];
  for (const std::string_view key : split_list(by)) terms.by.emplace_back(key);
  if (const std::string format = given["format"]; !format.empty())
    terms.format = store::parse_report_format(formats.at(one_of(format, formats, "unknown format"))).value();
  return terms;
}

std::string report_text(store::Books& books, const Calendar& calendar, const Report& report) {
  const store::ReportQuery& query = report.query;
  const Day since = query.since_time ? calendar.day_of(*query.since_time) : query.since.value_or(Day());
  if (query.needs_rows() &&
      books.count_requests(since, query.until.value_or(Day::max())) > most_rows_reported) {
    throw BadInput(
        fmt::format("This report would read more than {} requests one by one. Ask for fewer days, or use "
                    "`sluice report`.",
                    most_rows_reported));
  }
  BoundedText text;
  std::ostream out(&text);
  out.exceptions(std::ios::badbit);
  store::write_report(out, books, query, report.style);
  return text.take();
}

}  // namespace sluice::admin
