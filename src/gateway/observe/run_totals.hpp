#pragma once

#include "gateway/shared_cache.hpp"
#include "sluice/core/record.hpp"

namespace sluice::gateway {

// What the requests under each /run/ID have cost on this node, since it started. The ledger does not know of
// runs. Whoever knows an ID may read its totals, so `sluice run` draws it at random.
class RunTotals {
 public:
  // Each does nothing for an empty `run`.
  void open_request(std::string_view run) { change_open(run, 1); }
  void close_request(std::string_view run) { change_open(run, -1); }
  void add(std::string_view run, const RequestRecord& request);

  // The body of GET /v1/runs/ID. All zero for a run that is not known.
  std::string to_json(std::string_view run) const;

 private:
  struct Totals {
    std::int64_t open = 0;
    std::int64_t requests = 0;
    std::int64_t failed = 0;
    std::int64_t estimated = 0;
    std::int64_t unpriced = 0;
    Money cost;
    Money saved;
  };

  void change_open(std::string_view run, std::int64_t change);

  SharedCache<Totals> totals_;
};

}  // namespace sluice::gateway
