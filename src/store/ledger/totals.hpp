#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "../sql/fields.hpp"
#include "../sql/sql.hpp"
#include "sluice/core/record.hpp"
#include "sluice/store/report.hpp"
#include "sluice/store/spend.hpp"

namespace sluice::store {

// What a request adds to the counts of its last attempt.
struct RequestCounts {
  bool counted = false;
  bool failed = false;
  bool estimated = false;
  bool unpriced = false;

  static RequestCounts of(const RequestRecord& request);
};

// A row of `daily_totals`.
struct TotalsLine {
  Day day;
  std::string model;
  std::string provider;
  std::string route;
  Caller caller;
  CacheMiss miss;  // the cause is part of the key; tokens and cost are sums

  std::int64_t requests = 0;
  std::int64_t failed = 0;
  std::int64_t estimated_requests = 0;
  std::int64_t unpriced_requests = 0;
  Usage usage;
  Tokens fresh = 0;
  Tokens estimated_tokens = 0;
  Tokens unpriced_tokens = 0;
  Money cost;
  Misses paused;  // those that came after a pause
  Savings saved;
};

// In the order of the table's columns, up to those of version 4.
void visit_line(auto& line, auto&& visit) {
  auto& caller = line.caller;
  auto& usage = line.usage;
  visit(line.day, line.model, line.provider, line.route, caller.persona, caller.task, caller.workspace,
        caller.workspace_inferred, caller.user, caller.key, line.requests, line.failed,
        line.estimated_requests, line.unpriced_requests, usage.input, line.fresh, usage.cached,
        usage.cache_write, usage.cache_write_long, usage.output, usage.reasoning, line.estimated_tokens,
        line.unpriced_tokens, line.cost, line.miss.cause, line.miss.tokens, line.miss.cost);
}

void visit_whole_line(auto& line, auto&& visit) {
  visit_line(line, visit);
  visit(line.caller.team, line.caller.repository, line.paused.requests, line.paused.tokens, line.paused.cost);
  visit_savings(line.saved, visit);
}

// Sums one batch of attempts in memory, so that each line of `daily_totals` is written once for all of them.
class DailyTotals {
 public:
  explicit DailyTotals(Database& database);

  void add(const RequestRecord& request, const AttemptRecord& attempt, RequestCounts counts);
  void flush();
  // Adds a whole line to the table.
  void write(const TotalsLine& line);

 private:
  TotalsLine& line_for(const RequestRecord& request, const AttemptRecord& attempt, const std::string& cause);

  Statement upsert_;
  std::unordered_map<std::string, TotalsLine> lines_;  // at most one for each attempt of the batch
  std::string line_name_;
};

void read_totals(Database& database, Day day, const std::function<void(TotalsLine&)>& visit);

// In order of scope: what was used in the periods that hold `today`, or in their days before `end`.
std::vector<Spend> read_spend(Database& database, Day today, History history,
                              std::optional<Day> end = std::nullopt);

}  // namespace sluice::store
