#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "json_of.hpp"
#include "sluice/admin/budgets.hpp"
#include "sluice/admin/readings.hpp"

namespace sluice::admin {
namespace {

using std::chrono::days;
using store::Figures;
using store::ReportKey;

constexpr days longest_period{366};
constexpr std::size_t most_loops = 50;

// One dimension's names, each with its figures and its cost on each day.
class Breakdown {
 public:
  // Callers choose the names, so they are bounded. Names that are not kept or not shown are summed under no
  // name.
  static constexpr std::size_t most_counted = 5000;
  static constexpr std::size_t most_shown = 100;

  explicit Breakdown(std::size_t day_count) : others_{.daily = std::vector<Money>(day_count)} {}

  void add(const std::string& name, std::size_t day, const Figures& figures) {
    auto found = shares_.find(name);
    if (found == shares_.end() && shares_.size() < most_counted)
      found = shares_.emplace(name, Share{name, {}, std::vector<Money>(others_.daily.size())}).first;
    Share& share = found == shares_.end() ? others_ : found->second;
    share.figures += figures;
    share.daily.at(day) += figures.priced_cost;
  }

  JsonValue json() && {
    std::vector<Share> ranked;
    ranked.reserve(shares_.size() + 1);
    for (auto& entry : shares_) ranked.push_back(std::move(entry.second));
    std::ranges::sort(ranked, [](const Share& a, const Share& b) {
      return std::tie(b.figures.priced_cost, b.figures.requests, a.name) <
             std::tie(a.figures.priced_cost, a.figures.requests, b.name);
    });
    for (; ranked.size() > most_shown; ranked.pop_back()) {
      others_.figures += ranked.back().figures;
      std::ranges::transform(others_.daily, ranked.back().daily, others_.daily.begin(), std::plus{});
    }
    if (others_.figures != Figures{}) ranked.push_back(std::move(others_));
    return JsonValue::array(ranked, [](const Share& share) {
      return json_of(share.figures).with({{"name", share.name}, {"daily_usd", share.daily}});
    });
  }

 private:
  struct Share {
    std::optional<std::string> name;
    Figures figures;
    std::vector<Money> daily;
  };

  std::unordered_map<std::string, Share> shares_;
  Share others_;
};

Report plan(const Sources& sources, std::string_view encoded) {
  const Query given(encoded, with_filter_names({"since", "until", "month", "baseline"}));
  ReportTerms terms{given["since"], given["until"], given["month"], {}, given["baseline"]};
  add_filters(given, terms);
  if (sources.only_user) terms.only.emplace_back(ReportKey::user, *sources.only_user);
  Report report = plan_report(sources.config, terms, sources.now);
  store::ReportQuery& query = report.query;
  if (!query.until && !query.until_time) query.until = sources.today();
  const auto first = query.period().first_day(sources.config.calendar);
  const Day last = query.period().last_day(sources.config.calendar).value();
  if (!first || *first > last || last - *first >= longest_period) {
    throw BadInput(fmt::format(
        "since: expected a period within 1 to {} days, such as 7d; /admin/report takes any period",
        longest_period.count()));
  }
  query.by = {ReportKey::model, ReportKey::persona,    ReportKey::workspace, ReportKey::user,
              ReportKey::team,  ReportKey::repository, ReportKey::day,       ReportKey::cache_miss};
  return report;
}

bool has_time_of_day(const store::ReportQuery& query) {
  return query.since_time || query.until_time;
}

// Returns whether the query is left as it was asked for. A long-context rate depends on each request's own
// size, and a time of day on its arrival. The daily totals keep neither.
bool fit_to_row_bounds(const Sources& sources, store::ReportQuery& query) {
  if (fits_row_bounds(sources.ledger, sources.config.calendar, query)) return true;
  if (has_time_of_day(query)) {
    throw BadInput(
        fmt::format("A period with a time of day may hold {} requests. Choose a shorter one, or whole days.",
                    most_rows_reported));
  }
  query.baseline.value().long_context.clear();
  return false;
}

JsonValue baseline_json(const Report& report, bool is_exact) {
  if (!report.query.baseline) return nullptr;
  return JsonValue::object({{"model", report.style.baseline_name}, {"is_exact", is_exact}});
}

// `daily` has the figures of each of the query's days. Only the month's other days are read, unless
// a time of day may have cut some short.
JsonValue today_and_this_month(const Sources& sources, const store::ReportQuery& query,
                               const std::vector<Figures>& daily) {
  const Day today = sources.today();
  const auto figures_of = [&](Day day) {
    const auto place = has_time_of_day(query) ? -1 : (day - query.since.value()).count();
    if (place >= 0 && place < std::ssize(daily)) return daily[static_cast<std::size_t>(place)];
    return sources.ledger.report({.since = day, .until = day, .only = query.only}, {}).total;
  };
  Figures month;
  for (Day day = first_of_month(today); day <= today; day += days(1)) month += figures_of(day);
  const WallTime start = sources.config.calendar.start_of(first_of_month(today));
  const WallTime end = sources.config.calendar.start_of(first_of_next_month(today));
  const auto pace_basis = elapsed_for_pace(start, end, sources.now);
  const Money to_come = round_to_money(
      WideInteger{month.priced_cost.nanos()} * Duration(end - sources.now).count(), pace_basis.count());
  return JsonValue::object({{"today", json_of(figures_of(today))},
                            {"this_month", json_of(month)},
                            {"month_forecast_usd", month.priced_cost + to_come}});
}

JsonValue counts_json(const store::Misses& misses) {
  return JsonValue::object(
      {{"requests", misses.requests}, {"tokens", misses.tokens}, {"cost_usd", misses.cost}});
}

JsonValue misses_json(const std::map<std::string, Figures>& by_cause) {
  std::vector<std::pair<std::string, Figures>> ranked(by_cause.begin(), by_cause.end());
  std::ranges::sort(ranked, std::greater{}, [](const auto& miss) { return miss.second.miss_cost; });
  return JsonValue::array(ranked, [](const auto& miss) {
    const Figures& all = miss.second;
    return JsonValue::object({{"cause", miss.first}})
        .add_members_of(counts_json({all.requests, all.missed_tokens, all.miss_cost}))
        .add("after_pause", counts_json(all.after_pause));
  });
}

JsonValue loop_json(const store::FlaggedLoop& loop) {
  return JsonValue::object({{"agent", loop.agent},
                            {"workspace", loop.workspace},
                            {"user", loop.user},
                            {"persona", loop.persona},
                            {"repeats", loop.repeats},
                            {"requests", loop.requests},
                            {"cost_usd", loop.cost},
                            {"last_seen", loop.last_seen}});
}

}  // namespace

// One pass over the period's totals fills every breakdown, so that they all add up to the same.
std::string spend_json(const Sources& sources, std::string_view query) {
  Report report = plan(sources, query);
  const bool is_exact = fit_to_row_bounds(sources, report.query);
  const Calendar& calendar = sources.config.calendar;
  const Period period = report.query.period();
  const Day since = period.first_day(calendar).value();
  const Day until = period.last_day(calendar).value();
  std::vector<std::string> dates;
  for (Day day = since; day <= until; day += days(1)) dates.push_back(format_day(day));

  std::vector<Breakdown> breakdowns(report.query.by.size() - 2, Breakdown(dates.size()));
  std::vector<Figures> daily(dates.size());
  std::map<std::string, Figures> misses;
  const auto add = [&](const store::ReportRow& part) {
    const std::string& date = part.keys[breakdowns.size()];
    // An attempt after the last midnight, of a request that arrived in time, counts on the last day.
    const auto day =
        static_cast<std::size_t>(std::lower_bound(dates.begin(), dates.end() - 1, date) - dates.begin());
    for (std::size_t i = 0; i < breakdowns.size(); ++i) breakdowns[i].add(part.keys[i], day, part.figures);
    daily.at(day) += part.figures;
    if (const std::string& cause = part.keys.back(); !cause.empty()) misses[cause] += part.figures;
  };
  const auto [total, detail_since] = sources.ledger.report_unmerged(report.query, add);
  const auto loops = sources.ledger.loops(since, period.last_recorded_day(calendar).value(), most_loops,
                                          sources.only_user, {period.since_time, period.until_time});

  JsonValue by = JsonValue::object();
  for (std::size_t i = 0; i < breakdowns.size(); ++i)
    by.add(name_of(report.query.by[i]), std::move(breakdowns[i]).json());
  const auto baseline_cost = report.query.baseline ? std::optional(total.baseline) : std::nullopt;
  const auto comparable = report.query.baseline ? std::optional(total.priced_baseline) : std::nullopt;
  return today_and_this_month(sources, report.query, daily)
      .with({{"days", dates},
             {"total",
              json_of(total).with({{"baseline_usd", baseline_cost}, {"priced_baseline_usd", comparable}})},
             {"saved", json_of(total.saved)},
             {"baseline", baseline_json(report, is_exact)},
             {"by", std::move(by)},
             {"cache_misses", misses_json(misses)},
             {"loops", JsonValue::array(loops, loop_json)},
             {"detail_since", detail_since}})
      .text();
}

}  // namespace sluice::admin
