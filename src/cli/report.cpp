#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "commands.hpp"
#include "control.hpp"
#include "sluice/core/text.hpp"
#include "sluice/store/report_writer.hpp"

namespace sluice::cli {
namespace {

using std::chrono::days;

void read_period(const ReportOptions& options, const Calendar& calendar, store::ReportQuery& query) {
  if (!options.month.empty()) {
    query.since = parse_day(options.month + "-01");
    if (!query.since) throw UsageError("--month: expected a month such as 2026-11");
    query.until = first_of_next_month(*query.since) - days(1);
    return;
  }
  if (!options.until.empty()) {
    query.until = parse_day(options.until);
    if (!query.until) throw UsageError("--until: expected a date such as 2026-11-30");
    if (options.since.empty()) return;
  }
  const std::string since = options.since.empty() ? "30d" : options.since;
  const auto span = parse_duration(since);
  if (span && since.ends_with('d') && *span >= days(1)) {
    query.since = calendar.day_of(WallClock::now()) - std::chrono::ceil<days>(*span) + days(1);
  } else if (span) {
    query.since_time = WallClock::now() - *span;
  } else {
    query.since = parse_day(since);
    if (!query.since)
      throw UsageError("--since: expected a span such as 7d or 2h, or a date such as 2026-11-01");
  }
  if (query.since && query.until && *query.since > *query.until) throw UsageError("--since is after --until");
}

std::vector<store::ReportKey> read_keys(const std::vector<std::string>& names) {
  std::vector<store::ReportKey> keys;
  for (const std::string& name : names) {
    const auto key = store::parse_report_key(trim(name));
    if (!key) {
      const std::vector<std::string> known(store::report_key_names.begin(), store::report_key_names.end());
      throw UsageError(fmt::format(R"(--by: unknown key "{}" (closest: "{}"); use {})", name,
                                   closest(name, known, 1)[0], join(known)));
    }
    if (std::ranges::count(keys, *key) == 0) keys.push_back(*key);
  }
  if (keys.empty()) keys.push_back(store::ReportKey::model);
  return keys;
}

config::ModelPtr baseline_model(const config::Config& config, const std::string& name) {
  auto model = config.catalogue.find(name);
  if (!model) {
    throw UsageError(fmt::format(R"(--baseline: unknown model "{}"; the closest are: {})", name,
                                 join(closest(name, config.catalogue.model_names(), 3))));
  }
  if (!model->price)
    throw UsageError(fmt::format("--baseline: {0} has no price; set models.{0}.price", model->name));
  return model;
}

// With no config file, any model of the catalogue may be the baseline, whichever keys this shell has.
config::Config load_with_every_model(Common common) {
  if (common.config_file.empty() && !config::find_config_file(common.environment)) {
    for (const std::string& variable : config::builtin_key_variables())
      common.environment[variable] = "unused";
    std::erase_if(common.environment, [](const auto& entry) { return entry.first.ends_with("_BASE_URL"); });
  }
  return load_config(common, Secrets::not_needed);
}

}  // namespace

void report(const Common& common, const ReportOptions& options) {
  const config::Config config = load_with_every_model(common);
  store::ReportQuery query{.by = read_keys(options.by)};
  read_period(options, config.calendar, query);
  store::ReportStyle style{.format = store::parse_report_format(options.format).value()};
  if (config.currency) style.currency = {config.currency->code, config.currency->per_usd};
  if (!options.baseline.empty()) {
    const auto model = baseline_model(config, options.baseline);
    query.baseline = model->price;
    style.baseline_name = model->name;
  }
  try_to_refresh_daemon(config.data_dir);
  store::Books books(config.data_dir, config.calendar, store::Books::Intent::read);
  const store::ReportSummary summary = store::write_report(std::cout, books, query, style);
  if (summary.detail_since && style.format == store::ReportFormat::csv) {
    std::cerr << "warning: only daily totals are kept of the days before "
              << format_day(*summary.detail_since) << '\n';
  }
}

}  // namespace sluice::cli
