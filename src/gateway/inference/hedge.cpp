#include "inference.hpp"

// hedge_after: a slow model gets a rival, and the first to give output wins.
namespace sluice::gateway {

using routing::Fallback;

net::Task<> Inference::race(Fallback& fallback, std::size_t position) {
  race_.reset();
  race_ = std::make_unique<Race>(exchange_.waiter(), services_.admitter);
  Lane& first = race_->first;
  Lane& hedge = race_->hedge;
  std::optional<AdmittedAttempt> admitted = prepare_attempt(fallback, position, lease_, first.waiter());
  if (!admitted) co_return;
  note_in_flight({admitted->attempt.get()});
  first.start(std::move(*admitted));

  TimePoint hedge_at = Clock::now() + *plan_.policy->hedge_after;
  while (first.attempt() != nullptr || hedge.attempt() != nullptr) {
    if (exchange_.waiter().cancelled()) {
      first.cancel();
      hedge.cancel();
    }
    if (first.has_result()) {
      co_await award(fallback, first, hedge);
    } else if (hedge.has_result()) {
      co_await award(fallback, hedge, first);
    } else if (Clock::now() >= hedge_at) {
      hedge_at = never;
      co_await start_hedge(fallback, position);
    } else {
      co_await exchange_.waiter().wait(hedge_at);
    }
  }
}

// A hedge is admitted like a request of its own, but never waits: where a limit is reached, more load
// would not help.
net::Task<> Inference::start_hedge(Fallback& fallback, std::size_t slow) {
  const HealthBoard::View health = services_.health.view(fallback.chain());
  Fallback::Step step = fallback.next(health.standings, health.at, wait_left(), 0);
  auto* ready = std::get_if<Fallback::Try>(&step);
  if (ready == nullptr || health.at > fallback.last_start()) co_return;
  std::erase(ready->models, slow);
  bool allowed = false;
  if (!ready->models.empty()) with_hedge_allowance([&](auto& allowance) { allowed = allowance.take(); });
  if (!allowed) co_return;

  Lease& lease = race_->hedge_lease;
  fill_claim(lease.claim());
  lease.claim().on_overdraft = lease_.claim().on_overdraft;
  const Lease::Terms at_once{.since = health.at, .pause_at = never, .give_up_at = health.at};
  for (const std::size_t position : ready->models) {
    lease.claim().options = {option_for(*fallback.chain()[position])};
    const Lease::Outcome outcome = co_await lease.acquire(exchange_.waiter(), at_once);
    if (outcome.verdict != limits::Verdict::granted) continue;
    // In a cluster the grant took a round trip, in which the first model may have answered.
    if (race_->first.has_result()) break;
    std::optional<AdmittedAttempt> admitted =
        prepare_attempt(fallback, position, lease, race_->hedge.waiter());
    if (!admitted) continue;
    note_in_flight({race_->first.attempt(), admitted->attempt.get()});
    race_->hedge.start(std::move(*admitted));
    co_return;
  }
  lease.release();
  with_hedge_allowance([](auto& allowance) { allowance.give_back(); });
}

// `ahead` has output, and the other is cancelled; or it has failed, and the other runs on.
net::Task<> Inference::award(Fallback& fallback, Lane& ahead, Lane& other) {
  if (ahead.attempt()->has_answer() && other.attempt() != nullptr) {
    other.cancel();
    const AdmittedAttempt loser = other.take();
    loser.attempt->lose();
    conclude(*loser.attempt, loser.lease);
    if (loser.attempt->is_hedge()) loser.lease.release();
  }
  AdmittedAttempt admitted = ahead.take();
  // A hedge has slots of its own, so the request's are not kept while its answer is held or relayed.
  const bool is_hedge = admitted.attempt->is_hedge();
  if (is_hedge && admitted.attempt->has_answer()) lease_.release();
  co_await judge(fallback, admitted);
  if (is_hedge && !attempt_) admitted.lease.release();
}

}  // namespace sluice::gateway
