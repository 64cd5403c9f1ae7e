#include <algorithm>
#include <utility>

#include "flight.hpp"
#include "recorded.hpp"

// A flight while it waits for a model.
//
// Under load, microseconds decide who gets a free slot, and one swap changes all that follows. So while the
// replay agrees with the ledger, a request that a limit stops waits as long as it really did. Once the policy
// has made a difference, the queues decide.
namespace sluice::replay {
namespace {

using limits::Verdict;

// A slot is free for a moment between one holder and the next. One that is still free after this is to spare.
constexpr Duration handover = 5ms;
constexpr Duration no_wait = 1ms;

}  // namespace

std::optional<TimePoint> Flight::keep_recorded_wait(const std::vector<std::size_t>& models) {
  if (wait_.stage == Wait::Stage::over) return std::nullopt;
  if (wait_.stage == Wait::Stage::kept) return end_recorded_wait();
  const AttemptRecord* next = script_.next();
  const Duration recorded = next == nullptr ? recorded_.waited : next->waited;
  const config::Model& first = model_at(models.front());
  const bool went_there = next != nullptr && next->model == first.name;
  const bool is_too_long = recorded > plan_.policy->max_wait + timing_slack;
  if (wait_.stage == Wait::Stage::unasked) wait_ = {Wait::Stage::asked, now()};

  // What it waited for a model that was failing is a rest or a back-off, which no limit would reproduce.
  const bool rested = went_there && recorded >= no_wait && is_failing(first.name);
  if (rested && is_too_long) {
    refuse(ErrorCode::rate_limit_exceeded, "the provider's limit on " + first.name);
    return now();
  }
  if (!rested) {
    if (!world_.agrees_with_ledger() || is_too_long || (went_there && recorded < no_wait))
      return std::nullopt;
    // It may have queued for a model that is now passed over.
    const Verdict verdict = went_there && has_failing_model() ? Verdict::waiting : probe(first);
    if (verdict == Verdict::granted && now() == wait_.since)
      return now() + (went_there ? std::min(handover, recorded) : handover);
    if (verdict != Verdict::waiting || would_have_moved_on(models, recorded)) return std::nullopt;
  }
  wait_.stage = Wait::Stage::kept;
  return wait_.since + recorded;
}

// A budget that ran out during a back-off sent it on to the over_budget chain.
std::optional<TimePoint> Flight::keep_last_back_off() {
  if (replayed_.attempts.empty() || wait_.stage != Wait::Stage::unasked) return std::nullopt;
  wait_ = {Wait::Stage::kept, now()};
  return now() + script_.next()->waited;
}

bool Flight::has_failing_model() const {
  return std::ranges::any_of(fallback_->chain(), [&](const auto& model) { return is_failing(model->name); });
}

// What it would be told if it asked now. It takes nothing.
Verdict Flight::probe(const config::Model& model) {
  claim_.options = {option_for(model)};
  world_.admission.ask(claim_, 1, world_.now);
  const Verdict verdict = claim_.verdict();
  if (verdict == Verdict::waiting)
    wait_.blocking_limit = limits::Admission::blocking_limit(claim_).description;
  world_.admission.withdraw(claim_, world_.now);
  return verdict;
}

// The policy has less patience than the row shows, and a later model has room.
bool Flight::would_have_moved_on(const std::vector<std::size_t>& models, Duration waited) {
  const auto recorded = std::ranges::find(models, next_recorded());
  for (auto later = recorded == models.end() ? models.begin() + 1 : recorded + 1; later != models.end();
       ++later) {
    if (waited <= plan_.policy->patience * (later - models.begin()) + timing_slack) break;
    if (!is_failing(model_at(*later).name) && probe(model_at(*later)) == Verdict::granted) return true;
  }
  return false;
}

std::optional<TimePoint> Flight::end_recorded_wait() {
  const bool gave_up =
      script_.ending() == nullptr && recorded_.outcome == name_of(ErrorCode::rate_limit_exceeded);
  if (!gave_up || now() + timing_slack < give_up_at(wait_.since)) return std::nullopt;
  replayed_.waited += now() - wait_.since;
  refuse(ErrorCode::rate_limit_exceeded, wait_.blocking_limit);
  return now();
}

void Flight::join_queue(std::vector<std::size_t> models) {
  TimePoint since = wait_.stage == Wait::Stage::over ? now() : wait_.since;
  const auto recorded =
      wait_.stage == Wait::Stage::kept ? std::ranges::find(models, next_recorded()) : models.end();
  if (recorded != models.end()) {
    const TimePoint due =
        std::min(since + plan_.policy->patience * (recorded - models.begin()), give_up_at(since));
    if (due <= now() + timing_slack || script_.has_played(model_at(*recorded).name)) {
      // The wait has brought it to the model that it really got.
      std::rotate(models.begin(), recorded, recorded + 1);
      replayed_.waited += now() - std::exchange(since, now());
    }
  }
  claim_.options.clear();
  for (const std::size_t position : models) claim_.options.push_back(option_for(model_at(position)));
  queueing_ = {.models = std::move(models), .since = since, .give_up_at = give_up_at(since)};
  phase_ = Phase::queued;
}

TimePoint Flight::give_up_at(TimePoint since) const {
  const Duration wait_left = std::max(Duration::zero(), plan_.policy->max_wait - replayed_.waited);
  return std::min(since + wait_left, fallback_->last_start());
}

// When the request takes that option too. One past the last stands for giving up. It is not moved from a
// model that it really got, or refused, for the sake of a few milliseconds.
TimePoint Flight::accepts_at(std::size_t option) const {
  const auto& models = queueing_.models;
  const bool got_an_earlier = std::ranges::any_of(std::span(models).first(option), [&](std::size_t position) {
    return script_.names(model_at(position).name);
  });
  TimePoint impatient_at = never;
  if (option < models.size()) {
    // A model that failed is tried again after its back-off, which the row has, whatever the patience.
    const bool is_retry = script_.has_played(model_at(models[option]).name);
    impatient_at = queueing_.since + (is_retry ? script_.next()->waited
                                               : plan_.policy->patience * static_cast<std::int64_t>(option));
  }
  return std::min(impatient_at, queueing_.give_up_at) + (got_an_earlier ? timing_slack : Duration::zero());
}

TimePoint Flight::queue() {
  std::size_t& accepted = queueing_.accepted;
  while (accepted < queueing_.models.size() && accepts_at(accepted) <= now()) ++accepted;
  world_.admission.ask(claim_, accepted, world_.now);
  if (claim_.verdict() == Verdict::waiting && now() < accepts_at(accepted)) return accepts_at(accepted);
  replayed_.waited += now() - queueing_.since;
  // If a budget dropped the model at once, the recorded wait was for the next.
  if (now() != wait_.since) wait_.stage = Wait::Stage::over;
  phase_ = Phase::choosing;
  take_verdict();
  return now();
}

}  // namespace sluice::replay
