#pragma once

#include "gateway/shared_cache.hpp"
#include "sluice/gateway/run_figures.hpp"

namespace sluice::gateway {

// What the requests under each /run/ID have cost on this node, since it started. The ledger does not know of
// runs. Whoever knows an ID may read its totals, so `sluice run` draws it at random.
class RunTotals {
 public:
  // Each does nothing for an empty `run`.
  void open_request(std::string_view run) { change_open(run, 1); }
  void close_request(std::string_view run) { change_open(run, -1); }
  void add(std::string_view run, const RequestRecord& request);

  // All zero for a run that is not known.
  RunFigures figures_of(std::string_view run) const;

 private:
  void change_open(std::string_view run, std::int64_t change);

  SharedCache<RunFigures> totals_;
};

}  // namespace sluice::gateway
