#include <algorithm>

#include "flight.hpp"
#include "recorded.hpp"
#include "sluice/limits/pricing.hpp"

// A flight while a model, and perhaps a hedge beside it, is being called.
namespace sluice::replay {
namespace {

AttemptRecord priced(const Usage& usage, const config::Model& model) {
  AttemptRecord attempt{.model = model.name, .usage = usage};
  limits::apply_price(attempt, model);
  return attempt;
}

}  // namespace

void Flight::begin_call(const config::Model& model) {
  const AttemptRecord& role = script_.play(model.name);
  call_ = {&role, &model, now()};
  phase_ = Phase::calling;
  wait_ = {};
  const Duration shift = now() - (simulated(recorded_.arrived) + role.started);
  if (role.model != model.name || std::chrono::abs(shift) > timing_slack) world_.strayed_at = now();

  const AttemptRecord* hedge = script_.hedge_beside(role);
  if (hedge == nullptr || !plan_.policy->hedge_after || role.model != model.name) return;
  const auto rival = std::ranges::find(fallback_->chain(), hedge->model, &config::Model::name);
  if (rival != fallback_->chain().end())
    hedge_ = {hedge, rival->get(), now() + hedge->started - role.started};
}

TimePoint Flight::call() {
  if (hedge_ && !hedge_claim_ && hedge_->started <= now()) begin_hedge();
  if (hedge_claim_ && hedge_->ends() <= now()) {
    conclude(*hedge_, *hedge_claim_);
    drop_hedge();
  }
  if (call_ && call_->ends() <= now()) end_call();
  if (!call_ && !hedge_) return after_calls();
  const TimePoint hedge_due = !hedge_ ? never : (hedge_claim_ ? hedge_->ends() : hedge_->started);
  return std::min(call_ ? call_->ends() : never, hedge_due);
}

// A hedge is admitted like a request of its own, but never waits.
void Flight::begin_hedge() {
  hedge_claim_ = std::make_unique<limits::Claim>();
  fill(*hedge_claim_);
  hedge_claim_->on_overdraft = claim_.on_overdraft;
  hedge_claim_->options = {option_for(*hedge_->model)};
  world_.admission.ask(*hedge_claim_, 1, world_.now);
  if (hedge_claim_->verdict() != limits::Verdict::granted) drop_hedge();
}

void Flight::drop_hedge() {
  world_.admission.leave(*hedge_claim_, world_.now);
  hedge_claim_.reset();
  hedge_.reset();
}

void Flight::end_call() {
  const AttemptRecord* ending = script_.ending();
  const bool is_outrun =
      ending_ || (hedge_ && (hedge_->role == ending ||
                             (hedge_claim_ && !is_fault(*call_->role) && call_->role != ending)));
  if (call_->role != ending && !is_fault(*call_->role) && !is_outrun) {
    // It was only slow. With no hedge to beat it, it goes on to answer.
    call_ = {ending, call_->model, call_->started + (ending->started - call_->role->started)};
    return;
  }
  conclude(*call_, claim_);
  // The hedge that won holds the caller's slots itself.
  if (is_outrun && (ending_ || recorded_.status == 200)) world_.admission.leave(claim_, world_.now);
  call_.reset();
}

void Flight::conclude(const Call& call, limits::Claim& claim) {
  const bool has_moved = call.model->name != call.role->model;
  Usage usage = call.role->usage;
  if (has_moved) usage.cached = 0;
  AttemptRecord attempt = priced(usage, *call.model);
  const Money cost = attempt.cost.value_or(Money());
  world_.admission.settle(claim, {cost, usage.total()}, world_.now);
  if (has_moved) {
    ++world_.comparison.moved;
    world_.comparison.cold_cache_cost += cost - priced(call.role->usage, *call.model).cost.value_or(Money());
  }
  if (call.role != script_.ending()) {
    replayed_.attempts.push_back(std::move(attempt));
    return;
  }
  ending_ = std::move(attempt);
  if (recorded_.status == 200) world_.hindsight.note_answer(recorded_, plan_, call.model->name, now());
}

TimePoint Flight::after_calls() {
  if (ending_) {
    replayed_.attempts.push_back(std::move(*ending_));
    // A request that no model answered may have gone on waiting for one.
    Duration afterwards = recorded_.waited;
    for (const AttemptRecord& attempt : recorded_.attempts) afterwards -= attempt.waited;
    afterwards = std::max(afterwards, Duration::zero());
    replayed_.waited += afterwards;
    phase_ = Phase::leaving;
    return now() + afterwards;
  }
  for (std::size_t i = 0; i < fallback_->chain().size(); ++i) {
    const bool is_late = now() > fallback_->last_start() + timing_slack;
    if (is_late || script_.is_exhausted(model_at(i).name, plan_.policy->retries)) fallback_->drop(i);
  }
  phase_ = Phase::choosing;
  return now();
}

}  // namespace sluice::replay
