#include "simulated_request.hpp"

#include <algorithm>

#include "recorded.hpp"

namespace sluice::replay {

using limits::Verdict;

SimulatedRequest::SimulatedRequest(World& world, RequestRecord recorded, std::function<void()> wake)
    : world_(world), recorded_(std::move(recorded)), wake_(std::move(wake)) {}

std::optional<TimePoint> SimulatedRequest::step() {
  TimePoint due = now();
  while (due <= now()) {
    switch (phase_) {
      case Phase::arriving: due = arrive(); break;
      case Phase::choosing: due = choose(row_.value()); break;
      case Phase::queued: due = queue(row_.value(), queue_.value()); break;
      case Phase::calling: due = call(row_.value(), call_.value()); break;
      case Phase::leaving: end(recorded_.outcome); break;
      case Phase::ended: return std::nullopt;
    }
  }
  return due;
}

TimePoint SimulatedRequest::arrive() {
  world_.conversations.arrive(recorded_);
  auto plan = world_.planner.plan(recorded_, world_.conversations.stage_move(recorded_));
  if (!plan) {
    end(name_of(plan.error().code));
    return now();
  }
  if (plan->route != nullptr) replayed_.route = plan->route->name;
  row_.emplace(world_, recorded_, std::move(*plan)).claim().on_verdict = std::move(wake_);
  phase_ = Phase::choosing;
  return now();
}

TimePoint SimulatedRequest::choose(PlannedRow& row) {
  std::vector<std::size_t> models = row.choose();
  if (models.empty()) {
    const auto due = replayed_.attempts.empty() ? std::nullopt : wait_.repeat_last_back_off(row);
    if (!due) run_out_of_models(row);
    return due.value_or(now());
  }
  const RecordedWait::Step step = wait_.next(row, models, replayed_.waited);
  if (const auto* const wait = std::get_if<RecordedWait::WaitUntil>(&step)) return wait->time;
  if (const auto* const give_up = std::get_if<RecordedWait::GiveUp>(&step)) {
    replayed_.waited += give_up->waited;
    refuse(ErrorCode::rate_limit_exceeded, give_up->limit);
  } else {
    queue_.emplace(row, std::move(models), wait_, replayed_.waited);
    phase_ = Phase::queued;
  }
  return now();
}

TimePoint SimulatedRequest::queue(PlannedRow& row, SimulatedQueue& queue) {
  if (const auto due = queue.step()) return *due;
  replayed_.waited += queue.waited();
  wait_.note_left_queue(now());
  phase_ = Phase::choosing;
  if (row.claim().verdict() == Verdict::waiting) {
    refuse(ErrorCode::rate_limit_exceeded, limits::Admission::blocking_limit(row.claim()).description);
  } else if (row.claim().verdict() == Verdict::queue_full) {
    refuse(ErrorCode::overloaded, "max_waiting");
  } else {
    act_on_verdict(row, queue.position());
  }
  return now();
}

void SimulatedRequest::act_on_verdict(PlannedRow& row, std::size_t position) {
  if (row.claim().verdict() == Verdict::over_budget) {
    note_shortfall(row, position);
  } else if (row.script().ending() == nullptr) {
    // The row was refused, so there are no tokens to charge. If it was the provider that refused, that
    // stands.
    const bool was_throttled =
        recorded_.outcome == name_of(ErrorCode::rate_limit_exceeded) && row.is_failing(position);
    if (was_throttled) replayed_.waited = recorded_.waited;
    end(was_throttled ? std::string_view(recorded_.outcome) : admitted);
  } else if (!row.is_skipped(position)) {
    call_.emplace(row, row.model(position), replayed_.attempts);
    wait_ = {};
    phase_ = Phase::calling;
    return;
  }
  world_.admission.withdraw(row.claim(), world_.now);
}

TimePoint SimulatedRequest::call(PlannedRow& row, SimulatedCall& call) {
  if (const auto due = call.step()) return *due;
  std::optional<AttemptRecord>& ending = call.ending();
  if (!ending) {
    row.drop_exhausted_models();
    phase_ = Phase::choosing;
    return now();
  }
  replayed_.attempts.push_back(std::move(*ending));
  // A request that no model answered may have gone on waiting for one.
  Duration afterwards = recorded_.waited;
  for (const AttemptRecord& attempt : recorded_.attempts) afterwards -= attempt.waited;
  afterwards = std::max(afterwards, Duration::zero());
  replayed_.waited += afterwards;
  phase_ = Phase::leaving;
  return now() + afterwards;
}

void SimulatedRequest::note_shortfall(PlannedRow& row, std::size_t position) {
  const limits::Shortfall& shortfall = row.claim().shortfall();
  spent_budget_ = shortfall.scope.name + " has spent its " + std::string(name_of(shortfall.balance.kind));
  row.selector().note_shortfall(position, shortfall);
}

void SimulatedRequest::run_out_of_models(PlannedRow& row) {
  // A model that failed may since have become unaffordable.
  for (std::size_t position = 0; position < row.selector().chain().size(); ++position) {
    if (!row.script().has_played(row.model(position))) continue;
    row.claim().options = {row.selector().option_at(position)};
    if (world_.admission.is_over_budget(row.claim(), world_.now)) note_shortfall(row, position);
  }
  if (row.move_to_next_stage()) return;
  if (!replayed_.attempts.empty()) {
    end(name_of(ErrorCode::upstream_failed));
  } else if (!spent_budget_.empty()) {
    refuse(ErrorCode::budget_exceeded, spent_budget_);
  } else {
    end(name_of(row.is_too_long() ? ErrorCode::context_length_exceeded : ErrorCode::invalid_request));
  }
}

void SimulatedRequest::refuse(ErrorCode code, const std::string& limit) {
  ++world_.comparison.refused_by[limit];
  end(name_of(code));
}

void SimulatedRequest::end(std::string_view outcome) {
  if (row_) world_.admission.leave(row_->claim(), world_.now);
  if (outcome != recorded_.outcome) world_.diverged_at = now();
  replayed_.outcome = outcome;
  world_.comparison.replayed.add(replayed_);
  phase_ = Phase::ended;
}

}  // namespace sluice::replay
