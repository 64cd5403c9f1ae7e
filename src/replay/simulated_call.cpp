#include "simulated_call.hpp"

#include <algorithm>

#include "recorded.hpp"
#include "sluice/limits/claim_terms.hpp"
#include "sluice/limits/pricing.hpp"

namespace sluice::replay {
namespace {

AttemptRecord priced(const Usage& usage, const config::Model& model, WallTime time) {
  AttemptRecord attempt{.model = model.name, .usage = usage};
  limits::apply_price(attempt, model, {}, time);
  return attempt;
}

// A row keeps its rates and its cost, but not the tier, fees and sub-calls behind them. So where the policy
// leaves the model's price as it was, the recorded cost stands.
bool keeps_its_cost(const AttemptRecord& recorded, const config::Model& model, WallTime time) {
  return was_at(recorded, model) && recorded.rates && model.price &&
         model.price->offers(*recorded.rates, recorded.usage.input, time);
}

}  // namespace

SimulatedCall::SimulatedCall(PlannedRow& row, const config::Model& model,
                             std::vector<AttemptRecord>& attempts)
    : row_(row), world_(row.world()), attempts_(attempts) {
  const TimePoint now = row.now();
  const AttemptRecord& role = row.script().play(model);
  first_ = {&role, &model, now};
  const Duration shift = now - (simulated(row.recorded().arrived) + role.started);
  if (!was_at(role, model) || std::chrono::abs(shift) > timing_slack) world_.diverged_at = now;

  const AttemptRecord* hedge = row.script().hedge_beside(role);
  if (hedge == nullptr || !row.policy().hedge_after || !was_at(role, model)) return;
  const config::Chain& chain = row.selector().chain();
  const auto other = std::ranges::find(chain, hedge->model, &config::Model::name);
  if (other != chain.end()) hedge_ = {hedge, other->get(), now + hedge->started - role.started};
}

std::optional<TimePoint> SimulatedCall::step() {
  const TimePoint now = row_.now();
  if (hedge_ && !hedge_claim_ && hedge_->started <= now) begin_hedge(*hedge_->model);
  if (hedge_ && hedge_claim_ && hedge_->ends() <= now) {
    conclude(*hedge_, *hedge_claim_);
    if (has_hedge_won_ && !ending_) {
      // It broke while it was buffered, and the retry keeps its slots.
      row_.replace_claim(std::move(hedge_claim_));
      hedge_.reset();
    } else {
      drop_hedge();
    }
  }
  if (first_ && first_->ends() <= now) end_first(*first_);
  if (!first_ && !hedge_) return std::nullopt;
  const TimePoint first_due = first_ ? first_->ends() : never;
  if (!hedge_) return first_due;
  return std::min(first_due, hedge_claim_ ? hedge_->ends() : hedge_->started);
}

// A hedge is admitted like a request of its own, but never queues.
void SimulatedCall::begin_hedge(const config::Model& model) {
  hedge_claim_ = std::make_unique<limits::Claim>(limits::make_hedge_claim(row_.claim()));
  hedge_claim_->options = {row_.selector().option_at(position_of(model))};
  world_.admission.ask(*hedge_claim_, 1, world_.now);
  if (hedge_claim_->verdict() != limits::Verdict::granted) drop_hedge();
}

std::size_t SimulatedCall::position_of(const config::Model& model) const {
  const config::Chain& chain = row_.selector().chain();
  return static_cast<std::size_t>(
      std::ranges::find(chain, &model, [](const config::ModelPtr& each) { return each.get(); }) -
      chain.begin());
}

Usage SimulatedCall::usage_of(const Call& call) {
  if (call.role == row_.script().ending()) {
    const config::ModelPtr& model = row_.selector().chain().at(position_of(*call.model));
    return world_.conversations.answer(row_.recorded(), row_.plan(), model, call.started);
  }
  Usage usage = call.role->usage;
  if (!was_at(*call.role, *call.model)) usage.cached = 0;
  return usage;
}

void SimulatedCall::drop_hedge() {
  world_.admission.leave(*hedge_claim_, world_.now);
  hedge_claim_.reset();
  hedge_.reset();
}

void SimulatedCall::end_first(Call first) {
  const AttemptRecord* ending = row_.script().ending();
  const bool was_only_slow = first.role != ending && !is_fault(*first.role);
  const bool has_lost = ending_ || (hedge_ && (hedge_->role == ending || (hedge_claim_ && was_only_slow)));
  if (was_only_slow && !has_lost) {
    // In the row a hedge beat it. Here there is none, so it goes on to answer.
    first_ = {ending, first.model, first.started + (ending->started - first.role->started)};
    return;
  }
  conclude(first, row_.claim());
  // The hedge that won holds the caller's slots itself.
  has_hedge_won_ = has_lost && (ending_ || row_.recorded().status == 200);
  if (has_hedge_won_) world_.admission.leave(row_.claim(), world_.now);
  first_.reset();
}

void SimulatedCall::conclude(const Call& call, limits::Claim& claim) {
  const bool has_moved = !was_at(*call.role, *call.model);
  const Usage usage = usage_of(call);
  const WallTime sent = row_.recorded().arrived + call.role->started;
  AttemptRecord attempt = priced(usage, *call.model, sent);
  if (const auto rates = call.role->rates; rates && keeps_its_cost(*call.role, *call.model, sent))
    attempt.cost =
        call.role->cost.value_or(Money()) + cost_of(usage, *rates) - cost_of(call.role->usage, *rates);
  const Money cost = attempt.cost.value_or(Money());
  world_.admission.settle(claim, {cost, usage.total()}, world_.now);
  if (has_moved) {
    ++world_.comparison.moved;
    world_.comparison.cold_cache_cost +=
        cost - priced(call.role->usage, *call.model, sent).cost.value_or(Money());
  }
  if (call.role != row_.script().ending()) {
    attempts_.push_back(std::move(attempt));
    return;
  }
  ending_ = std::move(attempt);
  if (row_.recorded().status == 200)
    world_.health.note_answer(row_.recorded(), row_.plan(), call.model->name, row_.now());
}

}  // namespace sluice::replay
