#include "gateway/observe/run_totals.hpp"

#include <algorithm>

#include "sluice/core/text.hpp"

namespace sluice::gateway {

void RunTotals::change_open(std::string_view run, std::int64_t change) {
  if (run.empty()) return;
  // A run may have been forgotten while one of its requests was open.
  totals_.update(stable_hash(run), [change](RunFigures& totals) {
    totals.open = std::max<std::int64_t>(0, totals.open + change);
  });
}

void RunTotals::add(std::string_view run, const RequestRecord& request) {
  if (run.empty()) return;
  totals_.update(stable_hash(run), [&](RunFigures& totals) { totals.add(request); });
}

RunFigures RunTotals::figures_of(std::string_view run) const {
  return totals_.get(stable_hash(run)).value_or(RunFigures{});
}

}  // namespace sluice::gateway
