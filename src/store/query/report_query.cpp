#include "report_query.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "../ledger/rows.hpp"
#include "sluice/core/text.hpp"

// A report adds up charges from three sources of one shape: daily totals, last attempts and earlier ones.
// The database groups and sorts them, and spills to a temporary file, so memory does not grow with the
// report.
namespace sluice::store {
namespace {

constexpr Day earliest_day{std::chrono::days(-1'000'000)};
constexpr Day latest_day{std::chrono::days(1'000'000)};

// The parameters: ?1 and ?2 are the days taken from totals, ?3 and ?4 those taken from rows, ?5 and ?6 the
// range of those rows, and ?7 and ?8 that of their arrivals. The values of `only` follow.
constexpr std::string_view charges_in_totals = R"(
  SELECT {total_keys} requests, failed, estimated_requests, unpriced_requests, input, cached, output,
         estimated_tokens, unpriced_tokens, cost, {total_baseline} AS baseline, missed_tokens, miss_cost,
         paused_misses, paused_tokens, paused_cost,
         saved_by_marks, saved_by_routing, saved_by_warming, warming_cost
  FROM daily_totals WHERE day BETWEEN ?1 AND ?2)";
constexpr std::string_view charges_in_rows = R"(
  UNION ALL
  SELECT {last_keys} 1, CAST(outcome != 'ok' AS INTEGER), CAST(any_estimated AS INTEGER),
         CAST(any_unpriced AS INTEGER), {last_figures}, missed_tokens, miss_cost,
         CAST(after_pause AS INTEGER), CASE WHEN after_pause THEN missed_tokens END,
         CASE WHEN after_pause THEN miss_cost END,
         saved_by_marks, saved_by_routing, saved_by_warming, warming_cost
  FROM requests r WHERE seq BETWEEN ?5 AND ?6 AND day BETWEEN ?3 AND ?4 AND arrived >= ?7 AND arrived < ?8
  UNION ALL
  SELECT {earlier_keys} 0, 0, 0, 0, {earlier_figures}, 0, 0, 0, 0, 0, 0, 0, 0, 0
  FROM earlier_attempts a CROSS JOIN requests r
  WHERE r.seq = a.seq AND r.seq BETWEEN ?5 AND ?6
    AND a.seq BETWEEN ?5 AND ?6 AND a.day BETWEEN ?3 AND ?4 AND r.arrived >= ?7 AND r.arrived < ?8
    AND (a.input + a.output > 0 OR a.cost > 0))";

constexpr std::string_view figure_columns = R"(
  requests, failed, estimated_requests, unpriced_requests, input, cached, output, estimated_tokens,
  unpriced_tokens, cost, baseline, missed_tokens, miss_cost, paused_misses, paused_tokens, paused_cost,
  saved_by_marks, saved_by_routing, saved_by_warming, warming_cost,
  CASE WHEN unpriced_tokens > 0 THEN 0 ELSE baseline END)";

constexpr std::string_view sums = R"(
  sum(requests), sum(failed), sum(estimated_requests), sum(unpriced_requests),
  sum(input), sum(cached), sum(output), sum(estimated_tokens), sum(unpriced_tokens), sum(cost), sum(baseline),
  sum(missed_tokens), sum(miss_cost), sum(paused_misses), sum(paused_tokens), sum(paused_cost),
  sum(saved_by_marks), sum(saved_by_routing), sum(saved_by_warming), sum(warming_cost),
  sum(CASE WHEN unpriced_tokens > 0 THEN 0 ELSE baseline END))";

std::string column_of(ReportKey key) {
  return fmt::format(R"("{}")", name_of(key));
}

constexpr WallTime expired_hour{};

std::string key_in_totals(ReportKey key) {
  if (key == ReportKey::hour) return fmt::format("{} AS hour", to_integer(expired_hour));
  const bool absent = key == ReportKey::agent || key == ReportKey::request;
  return absent ? fmt::format("'{}' AS {}", expired_name, name_of(key)) : column_of(key);
}

// `attempt` is the table that holds the attempt's own columns. `midnight` gives the minute at which hours
// begin.
std::string key_in_rows(ReportKey key, char attempt, WallTime midnight) {
  if (key == ReportKey::hour) {
    constexpr std::int64_t hour = Duration(1h).count();
    return fmt::format("r.arrived - (r.arrived - {}) % {}", to_integer(midnight) % hour, hour);
  }
  if (key == ReportKey::request) return "r.id";
  if (key == ReportKey::cache_miss && attempt != 'r') return "''";
  const bool of_attempt = key == ReportKey::model || key == ReportKey::provider || key == ReportKey::day;
  return fmt::format("{}.{}", of_attempt ? attempt : 'r', column_of(key));
}

std::string priced(std::string_view counts, const Rates& rates) {
  std::string call = fmt::format("priced({}", counts);
  visit_rates(rates, [&](auto... rate) { ((call += fmt::format(", {}", rate.nanos())), ...); });
  return call + ')';
}

std::string baseline_in_rows(const RateCard& card, char attempt) {
  const std::string counts = fmt::format(
      "{0}.input - {0}.cached - {0}.cache_write, {0}.cached, {0}.cache_write, {0}.cache_write_long, "
      "{0}.output",
      attempt);
  std::string cost = priced(counts, card.rates);
  for (const RateCard::LongContext& step : card.long_context) {
    cost = fmt::format("CASE WHEN {}.input > {} THEN {} ELSE {} END", attempt, step.above,
                       priced(counts, step.rates), cost);
  }
  return cost;
}

std::string figures_in_rows(const ReportQuery& query, char attempt) {
  return fmt::format(
      "{0}.input, {0}.cached, {0}.output, CASE WHEN {0}.estimated THEN {0}.input + {0}.output END, "
      "CASE WHEN {0}.cost IS NULL THEN {0}.input + {0}.output END, {0}.cost, {1}",
      attempt, query.baseline ? baseline_in_rows(*query.baseline, attempt) : "0");
}

std::string sql_for(const ReportQuery& query, Merging merging, WallTime midnight) {
  std::vector<ReportKey> needed = query.by;
  for (const auto& condition : query.only) {
    if (std::ranges::count(needed, condition.first) == 0) needed.push_back(condition.first);
  }
  std::string total_keys;
  std::string last_keys;
  std::string earlier_keys;
  for (const ReportKey key : needed) {
    total_keys += key_in_totals(key) + ", ";
    last_keys += key_in_rows(key, 'r', midnight) + ", ";
    earlier_keys += key_in_rows(key, 'a', midnight) + ", ";
  }
  std::vector<std::string> names;
  std::ranges::transform(query.by, std::back_inserter(names), column_of);

  // Without a union, the totals are scanned in place. A union would copy each line.
  const std::string charges =
      std::string(charges_in_totals).append(query.needs_rows() ? charges_in_rows : "");
  const std::string source = fmt::format(
      fmt::runtime(charges), fmt::arg("total_keys", total_keys), fmt::arg("last_keys", last_keys),
      fmt::arg("earlier_keys", earlier_keys), fmt::arg("last_figures", figures_in_rows(query, 'r')),
      fmt::arg("earlier_figures", figures_in_rows(query, 'a')),
      fmt::arg("total_baseline",
               query.baseline
                   ? priced("fresh, cached, cache_write, cache_write_long, output", query.baseline->rates)
                   : "0"));
  std::string chosen = fmt::format("({}) AS charges WHERE true", source);
  for (const auto& condition : query.only) chosen += fmt::format(" AND {} = ?", column_of(condition.first));
  if (merging == Merging::none)
    return fmt::format("SELECT {} {} FROM {}", names.empty() ? "" : join(names) + ',', figure_columns,
                       chosen);
  if (names.empty()) return fmt::format("SELECT {} FROM {}", sums, chosen);
  return fmt::format("SELECT {0}, {1} FROM {2} GROUP BY {0} ORDER BY {3} {4} sum(cost) DESC NULLS LAST, {0}",
                     join(names), sums, chosen, query.groups_by(ReportKey::day) ? "day," : "",
                     query.groups_by(ReportKey::hour) ? "\"hour\"," : "");
}

bool has_totals(Database& database, Day since, Day until) {
  bool found = false;
  Statement query(database, "SELECT EXISTS (SELECT 1 FROM daily_totals WHERE day BETWEEN ? AND ?)");
  for (query.bind(since, until); query.next();) query.read(found);
  return found;
}

void read_row(Statement& statement, const ReportQuery& query, const Calendar& calendar, ReportRow& row,
              Day& last_day) {
  for (std::size_t i = 0; i < query.by.size(); ++i) {
    if (query.by[i] == ReportKey::day) {
      Day day;
      statement.read(day);
      if (std::exchange(last_day, day) != day) row.keys[i] = format_day(day);
    } else if (query.by[i] == ReportKey::hour) {
      WallTime hour;
      statement.read(hour);
      row.keys[i] = hour == expired_hour ? std::string(expired_name) : calendar.format(hour);
    } else {
      statement.read(row.keys[i]);
    }
  }
  Figures& f = row.figures;
  statement.read(f.requests, f.failed, f.estimated_requests, f.unpriced_requests, f.input, f.cached, f.output,
                 f.estimated_tokens, f.unpriced_tokens, f.priced_cost, f.baseline, f.missed_tokens,
                 f.miss_cost, f.after_pause.requests, f.after_pause.tokens, f.after_pause.cost);
  visit_savings(f.saved, statement.reader());
  statement.read(f.priced_baseline);
}

}  // namespace

ReportSummary run_report(Database& database, const Calendar& calendar, const ReportQuery& query,
                         Merging merging, const std::function<void(const ReportRow&)>& visit) {
  const Transaction snapshot(database, Transaction::Kind::read);

  const Period period = query.period();
  const Day since = period.first_day(calendar).value_or(earliest_day);
  const Day until = period.last_recorded_day(calendar).value_or(latest_day);
  const Day last_arrival = period.last_day(calendar).value_or(latest_day);
  const Day rows_since =
      query.needs_rows() ? std::max(since, first_whole_day(database).value_or(earliest_day)) : latest_day;
  const Day totals_until = std::min(last_arrival, rows_since - std::chrono::days(1));
  const RowRange rows = rows_of(database, rows_since, until);

  ReportSummary summary;
  if (query.needs_rows() && has_totals(database, since, totals_until)) summary.detail_since = rows_since;

  const WallTime midnight = calendar.start_of(calendar.day_of(WallClock::now()));
  Statement statement(database, sql_for(query, merging, midnight), Fetch::streamed);
  statement.bind(since, totals_until);
  if (query.needs_rows()) {
    statement.bind(rows_since, until, rows.first, rows.last, query.since_time.value_or(WallTime::min()),
                   query.until_time.value_or(WallTime::max()));
  }
  for (const auto& condition : query.only) statement.bind(condition.second);
  ReportRow row{.keys = std::vector<std::string>(query.by.size())};
  for (Day last_day = earliest_day; statement.next();) {
    read_row(statement, query, calendar, row, last_day);
    summary.total += row.figures;
    if (!query.by.empty()) visit(row);
  }
  return summary;
}

}  // namespace sluice::store
