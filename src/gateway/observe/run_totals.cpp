#include "gateway/observe/run_totals.hpp"

#include <algorithm>

#include "sluice/core/failure.hpp"
#include "sluice/core/json_value.hpp"
#include "sluice/core/text.hpp"

namespace sluice::gateway {

void RunTotals::change_open(std::string_view run, std::int64_t change) {
  if (run.empty()) return;
  // A run may have been forgotten while one of its requests was open.
  totals_.update(stable_hash(run),
                 [change](Totals& totals) { totals.open = std::max<std::int64_t>(0, totals.open + change); });
}

void RunTotals::add(std::string_view run, const RequestRecord& request) {
  if (run.empty()) return;
  const auto is_unpriced = [](const AttemptRecord& attempt) { return !attempt.cost; };
  totals_.update(stable_hash(run), [&](Totals& totals) {
    ++totals.requests;
    if (request.outcome != "ok" && request.outcome != name_of(ErrorCode::client_closed)) ++totals.failed;
    if (std::ranges::any_of(request.attempts, &AttemptRecord::estimated)) ++totals.estimated;
    if (std::ranges::any_of(request.attempts, is_unpriced)) ++totals.unpriced;
    totals.cost += request.priced_cost();
    totals.saved += request.saved.total();
  });
}

std::string RunTotals::to_json(std::string_view run) const {
  const Totals totals = totals_.get(stable_hash(run)).value_or(Totals{});
  return JsonValue::object({{"open_requests", totals.open},
                            {"requests", totals.requests},
                            {"failed", totals.failed},
                            {"estimated_requests", totals.estimated},
                            {"unpriced_requests", totals.unpriced},
                            {"cost_usd", totals.cost},
                            {"saved_usd", totals.saved}})
      .text();
}

}  // namespace sluice::gateway
