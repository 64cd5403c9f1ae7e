#include <algorithm>

#include "batch_queue.hpp"
#include "simulation.hpp"
#include "sluice/replay/replay.hpp"

namespace sluice::replay {
namespace {

using std::chrono::days;

constexpr Day far_future{days(1'000'000)};
constexpr std::int64_t rows_per_progress = 4096;

// The day that a report counts it under.
Day day_of(const RequestRecord& request) {
  return request.attempts.empty() ? request.day : request.attempts.back().day;
}

}  // namespace

Comparison compare(store::LedgerClient& ledger, const config::Config& current, const Period& period,
                   config::Config policy, const Progress& progress) {
  const Calendar& calendar = current.calendar;
  Day first = std::max(period.first_day(calendar).value_or(Day()), Day());
  const Day last = period.last_recorded_day(calendar).value_or(far_future);
  std::optional<Day> detail_since = ledger.detail_since();
  if (detail_since <= first) detail_since.reset();
  first = detail_since.value_or(first);

  const std::vector<store::IssuedKey> keys = ledger.keys();
  limits::IssuedLimits issued;
  for (const store::IssuedKey& key : keys) {
    if (key.limits.has_budget()) issued["key:" + key.name] = key.budgets();
  }
  const store::History history = gateway::history_for(policy, issued);
  Simulation simulation(std::move(policy), current.catalogue, keys);
  simulation.open_budgets(first, issued, ledger.spend_before(first, history),
                          ledger.grants(Day::min(), last));

  BatchQueue rows([&](const RequestRecord& recorded) {
    std::optional<RequestRecord> regrouped;
    if (std::string team = simulation.planner().team_of(recorded); team != recorded.caller.team)
      regrouped.emplace(recorded).caller.team = std::move(team);
    const RequestRecord& request = regrouped ? *regrouped : recorded;
    if (request.is_tool_call()) return;
    if (day_of(request) < first) {
      simulation.remember(request);
    } else if (request.arrived < period.since_time) {
      simulation.remember(request);
      simulation.charge_as_recorded(request);
    } else {
      simulation.replay(request);
    }
  });

  // The day before says which models were failing, and which conversations had left them.
  const Day eve = first - days(1);
  const std::int64_t total = ledger.count_requests(eve, last);
  std::int64_t done = 0;
  ledger.each_arrival(eve, last, [&](const RequestRecord& request) {
    if (++done % rows_per_progress == 0 && progress) progress(done, std::max(done, total));
    if (!period.until_time || request.arrived < *period.until_time) rows.put(request);
  });
  rows.finish();
  Comparison comparison = simulation.finish(std::min(WallClock::now(), period.end(calendar)));
  comparison.detail_since = detail_since;
  return comparison;
}

}  // namespace sluice::replay
