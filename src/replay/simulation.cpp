#include "simulation.hpp"

#include <algorithm>

#include "recorded.hpp"
#include "sluice/limits/claim_terms.hpp"

namespace sluice::replay {

Simulation::Simulation(config::Config policy, const config::Catalogue& current,
                       const std::vector<store::IssuedKey>& issued)
    : world_(std::move(policy), current, issued) {}

void Simulation::open_budgets(Day first, const limits::IssuedLimits& issued,
                              std::span<const store::Spend> spend,
                              const std::vector<store::TimedGrant>& grants) {
  std::vector<store::Grant> earlier;
  for (const store::TimedGrant& grant : grants) {
    if (grant.granted < first) {
      earlier.push_back(grant);
    } else {
      grants_.push_back(grant);
    }
  }
  gateway::SpendByScope opening = gateway::budgeted_spend(world_.planner.config(), issued, spend, first);
  gateway::add_grants(opening, earlier, first);
  gateway::add_grants(granted_, earlier, first);
  for (const auto& [scope, used] : opening) world_.admission.restore(scope, used);
  // An account that holds only a total is kept only if its limits are known.
  world_.admission.reconfigure(world_.planner.config(), 0, world_.now);
  world_.admission.set_issued_limits(issued, world_.now);
}

void Simulation::remember(const RequestRecord& request) {
  run_until(simulated(request.arrived));
  world_.conversations.remember(request);
  if (request.is_refresh()) return;
  world_.health.note(request);
  if (request.attempts.empty()) return;
  const auto plan = world_.planner.plan(request);
  if (plan && world_.health.has_fallen_back_from(request, plan->chain.front()->name))
    world_.health.note_answer(request, *plan, request.attempts.back().model, world_.now.time);
}

void Simulation::charge_as_recorded(const RequestRecord& request) {
  const config::Config& config = world_.planner.config();
  const auto route = std::ranges::find(config.routes, request.route, &config::Route::name);
  const auto of_caller =
      limits::scopes_of(config, request.caller, route == config.routes.end() ? nullptr : &*route,
                        world_.planner.key_of(request));
  for (const AttemptRecord& attempt : request.attempts) {
    const config::ModelPtr model = deployment_of(attempt, config.catalogue);
    std::vector<limits::Scope> scopes = of_caller;
    if (model) std::ranges::move(limits::scopes_of(*model), std::back_inserter(scopes));
    for (const limits::Scope& scope : scopes) {
      if (scope.limits->has_budget())
        world_.admission.charge(scope.name, {attempt.cost.value_or(Money()), attempt.usage.total()},
                                world_.now);
    }
  }
}

void Simulation::replay(const RequestRecord& request) {
  run_until(simulated(request.arrived));
  world_.comparison.actual.add(request);
  if (request.is_refresh()) {
    world_.conversations.note_recorded_refresh(request);
    return;
  }
  world_.health.note(request);
  if (!request.attempts.empty() && request.demand.operation.empty()) ++world_.comparison.without_demand;

  // No config would have changed a request that was malformed, or that its client withdrew.
  if (request.attempts.empty() && (request.asked_model.empty() || !is_refusal(request.outcome))) {
    world_.comparison.replayed.add(request);
    return;
  }
  const Slot slot{asked_at(request), ++arrivals_};
  if (spare_entries_.empty()) spare_entries_.push_back(std::make_unique<Entry>());
  Entry& entry = *schedule_.emplace(slot, std::move(spare_entries_.back())).first->second;
  spare_entries_.pop_back();
  entry.slot = slot;
  entry.request.emplace(world_, request, [this, &entry] { wake(entry); });
}

Comparison Simulation::finish(WallTime end) {
  while (!schedule_.empty()) run_until(schedule_.begin()->first.first);
  while (world_.conversations.next_refresh() <= simulated(end))
    run_until(world_.conversations.next_refresh());
  return std::move(world_.comparison);
}

void Simulation::run_until(TimePoint end) {
  while (true) {
    const TimePoint grant = next_grant();
    const TimePoint refill = world_.admission.next_refill();
    const TimePoint refresh = world_.conversations.next_refresh();
    const TimePoint next =
        std::min({grant, refill, refresh, schedule_.empty() ? never : schedule_.begin()->first.first});
    set_clock(std::min(next, end));
    if (next > end) return;
    if (next == grant) {
      apply_grant();
    } else if (next == refill) {
      world_.admission.advance(world_.now);
    } else if (next == refresh) {
      world_.conversations.run_next_refresh([this](const auto& due) { return admit_refresh(due); });
    } else {
      step_first_request();
    }
  }
}

void Simulation::set_clock(TimePoint time) {
  if (time <= world_.now.time) return;
  world_.now = {time, world_.planner.config().calendar.day_of(on_the_wall(time))};
  world_.health.advance(time);
}

// One whose time is not known counts from the start of its day.
TimePoint Simulation::next_grant() const {
  if (grants_.empty()) return never;
  const store::TimedGrant& grant = grants_.front();
  return simulated(grant.made ? *grant.made : world_.planner.config().calendar.start_of(grant.granted));
}

void Simulation::apply_grant() {
  const store::TimedGrant& grant = grants_.front();
  limits::Spend& sums = granted_[grant.scope];
  sums.move_to(world_.now.day);
  sums.add_grant(grant.amount, world_.now.day);
  world_.admission.set_granted(grant.scope, sums, world_.now);
  grants_.pop_front();
}

bool Simulation::admit_refresh(const savings::RefreshReplay::Refresh& refresh) {
  const RequestRecord& row = refresh.row;
  limits::Claim claim = limits::make_refresh_claim(
      {world_.planner.config(), row.caller, refresh.route, world_.planner.key_of(row)}, summary_of(row),
      *refresh.model, on_the_wall(world_.now.time));
  world_.admission.ask(claim, 1, world_.now);
  const bool is_granted = claim.verdict() == limits::Verdict::granted;
  if (is_granted) {
    const AttemptRecord& attempt = row.attempts.back();
    world_.admission.settle(claim, {attempt.cost.value_or(Money()), attempt.usage.total()}, world_.now);
    world_.comparison.replayed.add(row);
  }
  world_.admission.leave(claim, world_.now);
  return is_granted;
}

void Simulation::step_first_request() {
  auto node = schedule_.extract(schedule_.begin());
  Entry& entry = *node.mapped();
  const std::optional<TimePoint> due = entry.request->step();
  if (!due) {
    entry.request.reset();
    spare_entries_.push_back(std::move(node.mapped()));
    return;
  }
  entry.slot.first = *due;
  node.key() = entry.slot;
  schedule_.insert(std::move(node));
}

void Simulation::wake(Entry& entry) {
  auto node = schedule_.extract(entry.slot);
  if (!node) return;  // it is the one that is running
  entry.slot.first = world_.now.time;
  node.key() = entry.slot;
  schedule_.insert(std::move(node));
}

}  // namespace sluice::replay
