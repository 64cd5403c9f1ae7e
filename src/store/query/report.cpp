#include "sluice/store/report.hpp"

#include <algorithm>

#include "sluice/core/enum_named.hpp"

namespace sluice::store {

std::optional<ReportKey> parse_report_key(std::string_view name) {
  return enum_named<ReportKey>(name, report_key_names);
}

bool ReportQuery::groups_by(ReportKey key) const {
  return std::ranges::find(by, key) != by.end();
}

bool ReportQuery::needs_rows() const {
  return groups_by(ReportKey::agent) || groups_by(ReportKey::request) || groups_by(ReportKey::hour) ||
         since_time || until_time || (baseline && !baseline->long_context.empty());
}

std::optional<Money> Figures::cost() const {
  if (unpriced_tokens > 0 && unpriced_tokens == input + output && priced_cost == Money()) return std::nullopt;
  return priced_cost;
}

Figures& Figures::operator+=(const Figures& other) {
  requests += other.requests;
  failed += other.failed;
  estimated_requests += other.estimated_requests;
  unpriced_requests += other.unpriced_requests;
  input += other.input;
  cached += other.cached;
  output += other.output;
  estimated_tokens += other.estimated_tokens;
  unpriced_tokens += other.unpriced_tokens;
  priced_cost += other.priced_cost;
  baseline += other.baseline;
  missed_tokens += other.missed_tokens;
  miss_cost += other.miss_cost;
  after_pause += other.after_pause;
  saved += other.saved;
  priced_baseline += other.priced_baseline;
  return *this;
}

}  // namespace sluice::store
