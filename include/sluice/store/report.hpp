#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/core/period.hpp"
#include "sluice/core/record.hpp"

namespace sluice::store {

enum class ReportKey : std::uint8_t {
  model,
  provider,
  route,
  persona,
  task,
  workspace,
  user,
  key,
  agent,
  day,
  request,
  cache_miss,
  team,
  repository,
  hour,
};

inline constexpr std::array<std::string_view, 15> report_key_names{
    "model", "provider", "route",   "persona",    "task", "workspace",  "user", "key",
    "agent", "day",      "request", "cache_miss", "team", "repository", "hour"};

constexpr std::string_view name_of(ReportKey key) {
  return report_key_names.at(static_cast<std::size_t>(key));
}
std::optional<ReportKey> parse_report_key(std::string_view name);

// Stands for the agents, requests and hours whose rows retention has removed.
inline constexpr std::string_view expired_name = "(expired)";

struct ReportQuery {
  std::optional<Day> since;
  std::optional<Day> until;            // included
  std::optional<WallTime> since_time;  // only requests that arrived then or later
  std::optional<WallTime> until_time;  // only those that arrived before then
  std::vector<ReportKey> by;           // each at most once; with none, there is only a total
  std::optional<RateCard> baseline;
  // Filters: the value that a key must have. Not `day` or `hour`.
  std::vector<std::pair<ReportKey, std::string>> only;

  Period period() const { return {since, until, since_time, until_time}; }
  bool groups_by(ReportKey key) const;
  // Whether it must read every request of its days, and not just their totals.
  bool needs_rows() const;
};

struct Misses {
  std::int64_t requests = 0;
  Tokens tokens = 0;
  Money cost;

  Misses& operator+=(const Misses& other) {
    return *this = {requests + other.requests, tokens + other.tokens, cost + other.cost};
  }
  bool operator==(const Misses&) const = default;
};

// Tokens and cost belong to each attempt's own model, provider and day. A request counts once, under its
// last attempt, and so do its cache miss and its savings.
struct Figures {
  std::int64_t requests = 0;
  std::int64_t failed = 0;  // any outcome but "ok"
  std::int64_t estimated_requests = 0;
  std::int64_t unpriced_requests = 0;
  Tokens input = 0;  // cached ones included
  Tokens cached = 0;
  Tokens output = 0;
  Tokens estimated_tokens = 0;
  Tokens unpriced_tokens = 0;
  Money priced_cost;
  Money baseline;
  Tokens missed_tokens = 0;
  Money miss_cost;
  Misses after_pause;
  Savings saved;
  Money priced_baseline;  // the part of `baseline` that can be compared with `priced_cost`

  // Unknown when every token was unpriced.
  std::optional<Money> cost() const;

  Figures& operator+=(const Figures& other);
  bool operator==(const Figures&) const = default;
};

struct ReportRow {
  std::vector<std::string> keys;  // as in `by`; empty where there is none, such as a refusal's model
  Figures figures;
};

struct ReportSummary {
  Figures total;
  // Set if the report needed rows that retention has removed. Days before this one are then counted whole,
  // from their totals: under `expired_name`, and at the baseline's ordinary rates.
  std::optional<Day> detail_since;
};

}  // namespace sluice::store
