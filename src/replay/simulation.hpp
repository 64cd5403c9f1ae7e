#pragma once

#include <deque>
#include <map>
#include <memory>

#include "simulated_request.hpp"
#include "sluice/gateway/accounts.hpp"

namespace sluice::replay {

// The clock of a replay. Rows come in the order they arrived, and it holds only those still in progress.
class Simulation {
 public:
  Simulation(config::Config policy, const config::Catalogue& current,
             const std::vector<store::IssuedKey>& issued);

  const Planner& planner() const { return world_.planner; }

  // `spend` is what was used before that day.
  void open_budgets(Day first, const limits::IssuedLimits& issued, std::span<const store::Spend> spend,
                    const std::vector<store::TimedGrant>& grants);

  // For rows from before the period.
  void remember(const RequestRecord& request);
  void charge_as_recorded(const RequestRecord& request);

  void replay(const RequestRecord& request);
  // Refreshes go on until `end`.
  Comparison finish(WallTime end);

 private:
  // When a request is next due. Of those due together, the one that arrived first goes first.
  using Slot = std::pair<TimePoint, std::uint64_t>;
  struct Entry {
    Slot slot;
    std::optional<SimulatedRequest> request;
  };

  void run_until(TimePoint end);
  void set_clock(TimePoint time);
  TimePoint next_grant() const;
  void apply_grant();
  bool admit_refresh(const savings::RefreshReplay::Refresh& refresh);
  void step_first_request();
  void wake(Entry& entry);

  World world_;
  std::map<Slot, std::unique_ptr<Entry>> schedule_;
  // Entries are reused, since they are too large for malloc's fast path. There are never more than were once
  // in progress together.
  std::vector<std::unique_ptr<Entry>> spare_entries_;
  std::uint64_t arrivals_ = 0;
  std::deque<store::TimedGrant> grants_;  // still to be made
  gateway::SpendByScope granted_;
};

}  // namespace sluice::replay
