#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/core/record.hpp"
#include "sluice/store/report.hpp"

// Queries about single requests. Each reads a bounded number of rows, however many the ledger has.
namespace sluice::store {

enum class RequestKind : std::uint8_t {
  failed,
  retried,
  hedged,
  cache_miss,
  loop,
  tool,
  restricted,
  secret,
  after_pause,
  without_pause
};

inline constexpr std::array<std::string_view, 10> request_kind_names{
    "failed", "retried",    "hedged", "cache_miss",  "loop",
    "tool",   "restricted", "secret", "after_pause", "without_pause"};

// When requests arrived. An end that is not set is open.
struct Arrivals {
  std::optional<WallTime> since;
  std::optional<WallTime> until;  // excluded
};

// The newest requests that meet all of its conditions.
struct Search {
  // `model` and `provider` are those of the last attempt. Not `day` or `hour`.
  std::vector<std::pair<ReportKey, std::string>> equal;
  // Its status, or a part of its id, of a name or an outcome of any attempt, or of a badge. In either case.
  std::string text;
  std::optional<RequestKind> kind;
  // These three are of the day of the last attempt.
  std::optional<Day> day;
  std::optional<Day> since;
  std::optional<Day> until;  // included
  Arrivals arrivals;
  std::optional<std::int64_t> before;  // an earlier result's `next`
  std::size_t most_found = 50;
  std::int64_t most_read = 100'000;
};

struct SearchResult {
  std::vector<RequestRecord> requests;
  // Both are set if older rows remain.
  std::optional<std::int64_t> next;
  std::optional<WallTime> searched_to;
};

// The requests of one conversation that the loop guard flagged.
struct FlaggedLoop {
  static constexpr std::int64_t most_read = 20'000;

  std::string agent;
  std::string workspace;
  std::string user;
  std::string persona;
  std::int64_t repeats = 0;
  std::int64_t requests = 0;
  Money cost;
  WallTime last_seen;
};

// What recently finished requests used. A request counts under its last attempt, and tokens and cost under
// each attempt's own model.
struct RecentUsage {
  static constexpr std::int64_t most_read = 20'000;

  struct Use {
    std::int64_t requests = 0;
    Tokens tokens = 0;
    Money cost;
  };

  std::map<std::string, std::map<std::string, Use>> by_model_and_workspace;
  WallTime since;  // later than requested, if there were more than most_read rows
};

}  // namespace sluice::store
