#include "totals.hpp"

#include <algorithm>
#include <map>

#include "sluice/core/limits.hpp"

namespace sluice::store {
namespace {

constexpr std::string_view upsert_line = R"(
  INSERT INTO daily_totals AS t VALUES (?,?,?,?,?,?,?,?,?,?, ?,?,?,?, ?,?,?,?,?,?,?,?,?,?, ?,?,?, ?,?,
                                        ?,?,?, ?,?,?,?)
  ON CONFLICT (day, "user", workspace, workspace_inferred, key, model, provider, route, persona, task,
               cache_miss, team, repository)
  DO UPDATE SET
    requests = t.requests + excluded.requests,
    failed = t.failed + excluded.failed,
    estimated_requests = t.estimated_requests + excluded.estimated_requests,
    unpriced_requests = t.unpriced_requests + excluded.unpriced_requests,
    input = t.input + excluded.input,
    fresh = t.fresh + excluded.fresh,
    cached = t.cached + excluded.cached,
    cache_write = t.cache_write + excluded.cache_write,
    cache_write_long = t.cache_write_long + excluded.cache_write_long,
    output = t.output + excluded.output,
    reasoning = t.reasoning + excluded.reasoning,
    estimated_tokens = t.estimated_tokens + excluded.estimated_tokens,
    unpriced_tokens = t.unpriced_tokens + excluded.unpriced_tokens,
    cost = t.cost + excluded.cost,
    missed_tokens = t.missed_tokens + excluded.missed_tokens,
    miss_cost = t.miss_cost + excluded.miss_cost,
    paused_misses = t.paused_misses + excluded.paused_misses,
    paused_tokens = t.paused_tokens + excluded.paused_tokens,
    paused_cost = t.paused_cost + excluded.paused_cost,
    saved_by_marks = t.saved_by_marks + excluded.saved_by_marks,
    saved_by_routing = t.saved_by_routing + excluded.saved_by_routing,
    saved_by_warming = t.saved_by_warming + excluded.saved_by_warming,
    warming_cost = t.warming_cost + excluded.warming_cost)";

bool is_unpriced(const AttemptRecord& attempt) {
  return !attempt.cost && attempt.usage.total() > 0;
}

}  // namespace

Spent& Spent::operator+=(const Spent& other) {
  return *this = {today + other.today, this_month + other.this_month, tokens_today + other.tokens_today,
                  this_week + other.this_week, total + other.total};
}

Spent& Spent::operator-=(const Spent& other) {
  return *this = {today - other.today, this_month - other.this_month, tokens_today - other.tokens_today,
                  this_week - other.this_week, total - other.total};
}

RequestCounts RequestCounts::of(const RequestRecord& request) {
  return {.counted = true,
          .failed = request.outcome != std::string_view("ok"),
          .estimated = std::ranges::any_of(request.attempts, &AttemptRecord::estimated),
          .unpriced = std::ranges::any_of(request.attempts, is_unpriced)};
}

DailyTotals::DailyTotals(Database& database) : upsert_(database, upsert_line) {}

void DailyTotals::add(const RequestRecord& request, const AttemptRecord& attempt, RequestCounts counts) {
  const Usage& usage = attempt.usage;
  const Money cost = attempt.cost.value_or(Money());
  if (!counts.counted && usage.total() == 0 && cost == Money()) return;

  const CacheMiss none;
  const CacheMiss& miss = counts.counted ? request.cache_miss : none;
  TotalsLine& line = line_for(request, attempt, miss.cause);
  line.requests += to_integer(counts.counted);
  line.failed += to_integer(counts.failed);
  line.estimated_requests += to_integer(counts.estimated);
  line.unpriced_requests += to_integer(counts.unpriced);
  line.usage.input += usage.input;
  line.usage.cached += usage.cached;
  line.usage.cache_write += usage.cache_write;
  line.usage.cache_write_long += std::min(usage.cache_write_long, usage.cache_write);
  line.usage.output += usage.output;
  line.usage.reasoning += usage.reasoning;
  line.fresh += usage.fresh();
  if (attempt.estimated) line.estimated_tokens += usage.total();
  if (!attempt.cost) line.unpriced_tokens += usage.total();
  line.cost += cost;
  line.miss.tokens += miss.tokens;
  line.miss.cost += miss.cost;
  if (miss.after_pause) line.paused += {1, miss.tokens, miss.cost};
  if (counts.counted) line.saved += request.saved;
}

void DailyTotals::flush() {
  for (const auto& [name, line] : lines_) write(line);
  lines_.clear();
}

void DailyTotals::write(const TotalsLine& line) {
  visit_whole_line(line, upsert_.binder());
  upsert_.run();
}

TotalsLine& DailyTotals::line_for(const RequestRecord& request, const AttemptRecord& attempt,
                                  const std::string& cause) {
  const Caller& caller = request.caller;
  line_name_ = std::to_string(to_integer(attempt.day));
  line_name_ += caller.workspace_inferred ? 'i' : 'n';
  for (const std::string* name :
       {&attempt.model, &attempt.provider, &request.route, &caller.persona, &caller.task, &caller.workspace,
        &caller.user, &caller.key, &cause, &caller.team, &caller.repository}) {
    line_name_.append(*name).push_back('\0');
  }
  if (const auto found = lines_.find(line_name_); found != lines_.end()) return found->second;
  TotalsLine line{attempt.day, attempt.model, attempt.provider, request.route, caller, {cause}};
  return lines_.emplace(line_name_, std::move(line)).first->second;
}

void read_totals(Database& database, Day day, const std::function<void(TotalsLine&)>& visit) {
  TotalsLine line;
  Statement query(database, "SELECT * FROM daily_totals WHERE day = ?");
  for (query.bind(day); query.next();) {
    visit_whole_line(line, query.reader());
    visit(line);
  }
}

std::vector<Spend> read_spend(Database& database, Day today, History history, std::optional<Day> end) {
  const Day week = first_of_week(today);
  const Day next_week = week + std::chrono::days(7);
  const Day month = first_of_month(today);
  const Day next_month = first_of_next_month(today);
  const bool is_all = history == History::all;

  std::map<std::string, Spend> by_scope;
  const Transaction snapshot(database, Transaction::Kind::read);
  Statement query(database, R"(
    SELECT provider, model, route, "user", key, team, workspace, workspace_inferred, day, cost, input + output
    FROM daily_totals WHERE day >= ? AND day < ? AND (cost > 0 OR input + output > 0))",
                  Fetch::streamed);
  query.bind(is_all ? Day::min() : std::min(week, month),
             end.value_or(is_all ? Day::max() : std::max(next_week, next_month)));
  for (std::string provider, model, route; query.next();) {
    Caller caller;
    Day day;
    Money cost;
    Tokens tokens = 0;
    query.read(provider, model, route, caller.user, caller.key, caller.team, caller.workspace,
               caller.workspace_inferred, day, cost, tokens);
    const Spent spent{.today = day == today ? cost : Money(),
                      .this_month = month <= day && day < next_month ? cost : Money(),
                      .tokens_today = day == today ? tokens : 0,
                      .this_week = week <= day && day < next_week ? cost : Money(),
                      .total = cost};

    const auto charge = [&](const char* kind, const std::string& name) {
      if (!name.empty()) by_scope[kind + name].total += spent;
    };
    charge("", std::string(gateway_scope));
    charge("provider:", provider);
    charge("model:", model);
    if (!model.empty()) charge("model:", (model + '@').append(provider));
    charge("route:", route);
    charge("team:", caller.team);
    charge("user:", caller.user);
    charge("key:", caller.key);
    charge("workspace:", caller.workspace);
    if (caller.workspace_inferred && caller.user != "anonymous") {
      charge("workspace:", caller.workspace + '@' + caller.user);
      by_scope["workspace:" + caller.workspace + '@' + caller.user].is_users_copy = true;
      by_scope["workspace:" + caller.workspace].per_user += spent;
    }
  }

  std::vector<Spend> all;
  all.reserve(by_scope.size());
  for (const auto& [scope, spend] : by_scope)
    all.push_back({scope, spend.total, spend.per_user, spend.is_users_copy});
  return all;
}

}  // namespace sluice::store
