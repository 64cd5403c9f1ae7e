#include "search_query.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "../ledger/rows.hpp"
#include "sluice/core/text.hpp"
#include "text_pattern.hpp"

namespace sluice::store {
namespace {

// In the order of RequestKind.
constexpr std::array<std::string_view, request_kind_names.size()> kind_conditions{
    "outcome != 'ok'",
    "attempts > 1",
    "attempts > 1 AND (hedge OR EXISTS (SELECT 1 FROM earlier_attempts a WHERE a.seq = r.seq AND a.hedge))",
    "cache_miss != ''",
    "loop_repeats > 0",
    "dialect = 'mcp'",
    "restrictions != ''",
    "secrets != ''",
    "after_pause",
    "cache_miss != '' AND NOT after_pause"};

constexpr std::string_view condition_of(RequestKind kind) {
  return kind_conditions.at(static_cast<std::size_t>(kind));
}

constexpr std::array searched_columns{"id",      "model",      "asked_model", "route",          "workspace",
                                      "persona", "user",       "key",         "agent",          "outcome",
                                      "team",    "repository", "provider",    "attempt_outcome"};
constexpr std::array searched_attempt_columns{"a.model", "a.provider", "a.attempt_outcome"};

// What the dashboard writes on a request that meets the condition, as an expression.
struct Label {
  std::string_view condition;
  std::string_view text;
};
constexpr auto labels = std::to_array<Label>({
    {condition_of(RequestKind::failed), "replace(outcome, '_', ' ')"},
    {condition_of(RequestKind::retried), "attempts || ' attempts'"},
    {condition_of(RequestKind::hedged), "'hedged'"},
    {condition_of(RequestKind::cache_miss), "'cache miss'"},
    {condition_of(RequestKind::loop), "'loop ×' || loop_repeats"},
    {condition_of(RequestKind::tool), "'tool call'"},
    {condition_of(RequestKind::tool), "replace(asked_model, '__', ' › ')"},
    {condition_of(RequestKind::restricted), "'restricted'"},
    {condition_of(RequestKind::secret), "'secret'"},
    {"task = 'keep-warm'", "'refresh'"},
});

// The range of rows is repeated for the earlier attempts, since PostgreSQL may read them all at once.
std::string text_condition(const TextPattern& pattern) {
  std::string sql = "?7 = '%%' OR status = ?8";
  for (const char* column : searched_columns)
    sql += " OR " + pattern.matches(fmt::format(R"("{}")", column), "?7");
  for (const auto& [condition, text] : labels)
    sql += fmt::format(" OR ({} AND {})", condition, pattern.matches(text, "?7"));
  std::vector<std::string> in_attempt;
  in_attempt.reserve(searched_attempt_columns.size());
  for (const char* column : searched_attempt_columns) in_attempt.push_back(pattern.matches(column, "?7"));
  return fmt::format(
      "{} OR (attempts > 1 AND EXISTS (SELECT 1 FROM earlier_attempts a "
      "WHERE a.seq = r.seq AND a.seq BETWEEN ?1 AND ?2 AND ({})))",
      sql, join(in_attempt, " OR "));
}

// ?1 and ?2 are the range of rows, ?3 and ?4 that of days, and ?5 and ?6 that of arrivals. ?7 is the text as
// a pattern, and ?8 the text as a status. The values of `equal` follow.
std::string search_sql(const Search& search, const TextPattern& pattern) {
  std::string sql = fmt::format(
      "SELECT * FROM requests r WHERE seq BETWEEN ?1 AND ?2 AND day BETWEEN ?3 AND ?4 "
      "AND arrived >= ?5 AND arrived < ?6 AND ({})",
      text_condition(pattern));
  for (const auto& [key, value] : search.equal)
    sql += fmt::format(R"( AND "{}" = ?)", key == ReportKey::request ? "id" : name_of(key));
  if (search.kind) sql += fmt::format(" AND {}", condition_of(*search.kind));
  return fmt::format("{} ORDER BY seq DESC LIMIT {}", sql, search.most_found);
}

Day first_day_of(const Search& search) {
  return std::max(search.day.value_or(Day::min()), search.since.value_or(Day::min()));
}

Day last_day_of(const Search& search) {
  return std::min(search.day.value_or(Day::max()), search.until.value_or(Day::max()));
}

RowRange rows_to_search(Database& database, const Search& search) {
  RowRange rows = search.day || search.since || search.until
                      ? rows_of(database, first_day_of(search), last_day_of(search))
                      : all_rows(database);
  if (search.before) rows.last = std::min(rows.last, *search.before - 1);
  return rows;
}

Statement& bind_arrivals(Statement& query, Arrivals arrivals) {
  return query.bind(arrivals.since.value_or(WallTime::min()), arrivals.until.value_or(WallTime::max()));
}

void add_earlier_attempts(Database& database, std::int64_t first_seq, RecentUsage& recent) {
  Statement query(database, R"(
    SELECT a.model, r.workspace, sum(a.input + a.output), sum(a.cost)
    FROM earlier_attempts a CROSS JOIN requests r
    WHERE r.seq = a.seq AND a.seq >= ?1 AND r.seq >= ?1 AND (a.input + a.output > 0 OR a.cost > 0)
    GROUP BY a.model, r.workspace)");
  query.bind(first_seq);
  for (std::string model, workspace; query.next();) {
    Tokens tokens = 0;
    Money cost;
    query.read(model, workspace, tokens, cost);
    RecentUsage::Use& use = recent.by_model_and_workspace[model][workspace];
    use = {use.requests, use.tokens + tokens, use.cost + cost};
  }
}

}  // namespace

SearchResult search_requests(Database& database, const Search& search) {
  const Transaction snapshot(database, Transaction::Kind::read);
  const RowRange rows = rows_to_search(database, search);
  std::int64_t reached = last_of(database, rows, search.most_read).first;

  SearchResult result;
  const TextPattern pattern(search.text, database.engine());
  Statement query(database, search_sql(search, pattern));
  query.bind(reached, rows.last, first_day_of(search), last_day_of(search));
  bind_arrivals(query, search.arrivals).bind(pattern.value(), parse_integer(search.text));
  for (const auto& condition : search.equal) query.bind(condition.second);
  read_rows(database, query, [&](std::int64_t seq, const RequestRecord& request) {
    result.requests.push_back(request);
    if (result.requests.size() == search.most_found) reached = seq;
  });
  if (reached <= rows.first) return result;

  result.next = reached;
  Statement arrival(database, "SELECT arrived FROM requests WHERE seq >= ? ORDER BY seq LIMIT 1");
  for (arrival.bind(reached); arrival.next();) arrival.read(result.searched_to);
  return result;
}

std::vector<FlaggedLoop> read_loops(Database& database, Day since, Day until, std::size_t most,
                                    const std::optional<std::string>& user, Arrivals arrivals) {
  Statement query(database, R"(
    SELECT agent, workspace, "user", persona, max(loop_repeats), count(*), sum(whole_cost), max(arrived)
    FROM (SELECT agent, workspace, "user", persona, loop_repeats, arrived,
                 coalesce(cost, 0) + (SELECT coalesce(sum(a.cost), 0) FROM earlier_attempts a WHERE a.seq = r.seq)
                   AS whole_cost
          FROM requests r
          WHERE loop_repeats > 0 AND day BETWEEN ? AND ? AND (? OR "user" = ?) AND arrived >= ? AND arrived < ?
          ORDER BY day DESC LIMIT ?) AS flagged
    GROUP BY agent, workspace, "user", persona
    ORDER BY sum(whole_cost) DESC, max(arrived) DESC LIMIT ?)");
  std::vector<FlaggedLoop> loops;
  const std::string only = user.value_or("");
  query.bind(since, until, !user, only);
  for (bind_arrivals(query, arrivals).bind(FlaggedLoop::most_read, most); query.next();) {
    FlaggedLoop& loop = loops.emplace_back();
    query.read(loop.agent, loop.workspace, loop.user, loop.persona, loop.repeats, loop.requests, loop.cost,
               loop.last_seen);
  }
  return loops;
}

// Rows are stored in the order in which their requests ended, so the first that is too old ends the search.
RecentUsage read_recent_use(Database& database, WallTime since) {
  RecentUsage recent{.since = since};
  const Transaction snapshot(database, Transaction::Kind::read);
  Statement query(database, R"(
    SELECT seq, arrived + took, CASE WHEN dialect != 'mcp' THEN model END, workspace, input + output, cost
    FROM requests ORDER BY seq DESC)",
                  Fetch::streamed);
  std::int64_t rows_read = 0;
  std::optional<std::int64_t> first_seq;
  for (std::string model, workspace; query.next();) {
    std::int64_t seq = 0;
    WallTime ended;
    Tokens tokens = 0;
    Money cost;
    query.read(seq, ended, model, workspace, tokens, cost);
    if (ended < since) break;
    if (++rows_read > RecentUsage::most_read) {
      recent.since = ended;
      break;
    }
    first_seq = seq;
    if (model.empty()) continue;
    RecentUsage::Use& use = recent.by_model_and_workspace[model][workspace];
    use = {use.requests + 1, use.tokens + tokens, use.cost + cost};
  }
  if (first_seq) add_earlier_attempts(database, *first_seq, recent);
  return recent;
}

bool has_any_totals(Database& database) {
  return Statement(database, "SELECT 1 FROM daily_totals LIMIT 1").next();
}

}  // namespace sluice::store
