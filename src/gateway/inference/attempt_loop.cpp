#include "gateway/inference/attempt_loop.hpp"

#include <algorithm>

#include "gateway/http/refusals.hpp"
#include "gateway/inference/hedge.hpp"
#include "sluice/core/random.hpp"
#include "sluice/dialect/errors.hpp"
#include "sluice/net/offload.hpp"

namespace sluice::gateway {
namespace {

using limits::Verdict;
using routing::Fallback;
using Phase = LiveRequests::Phase;

// Null if this error does not count against the model. A timeout counts only if the route did not shorten it.
const BreakerPolicy* breaker_for(const ProviderError& error, const PlannedRequest& planned) {
  const config::Policy& policy = planned.policy();
  const config::Policy& usual = planned.context.snapshot.config().defaults;
  const bool is_shortened = planned.summary.stream ? policy.timeout < usual.timeout
                                                   : policy.response_timeout < usual.response_timeout;
  const bool counts = error.kind == ProviderErrorKind::unavailable ||
                      (error.kind == ProviderErrorKind::timed_out && !is_shortened);
  return counts ? &policy.breaker : nullptr;
}

}  // namespace

AttemptLoop::AttemptLoop(const AttemptSource& source, RequestScope& scope, std::size_t preferred)
    : source_(source),
      scope_(scope),
      policy_(source.planned.policy()),
      waiter_(source.planned.waiter()),
      selector_(source.planned.plan, source.planned.summary, scope.lease().claim().caller, scope.arrived(),
                source.planned.arrived) {
  selector_.fallback().prefer(preferred);
}

net::Task<Result<Answer>> AttemptLoop::run() {
  Result<Answer> answer = co_await find_answer();
  const config::Model* const served = answer ? &(*answer)->attempt().model() : nullptr;
  selector_.skipped().write_to(scope_.record(), served);
  co_return answer;
}

net::Task<Result<Answer>> AttemptLoop::find_answer() {
  if (policy_.hedge_after)
    source_.hedge_allowances.count_request(scope_.record().route, policy_.hedge_percent);
  while (!waiter_.cancelled()) {
    const ModelHealth::View health = source_.health.view(selector_.chain());
    const Duration wait_left = selector_.wait_left(scope_.record().waited);
    const Fallback::Step step =
        selector_.fallback().next(health.standings, health.at, wait_left, random_fraction());

    if (const auto* const choice = std::get_if<Fallback::Try>(&step)) {
      Result<Admitted> admitted = co_await admit(*choice, health);
      if (!admitted) co_return std::move(admitted.error());
      const Admitted position = *admitted;
      if (!position) continue;
      Answer answer = co_await call(*position);
      if (answer) co_return std::move(answer);
    } else if (drop_unaffordable_models()) {
      continue;
    } else if (const auto* const pause = std::get_if<Fallback::Sleep>(&step)) {
      co_await sleep(*pause, health);
    } else if (selector_.move_to_next_stage(scope_.lease().claim())) {
      scope_.notes().over_budget = scope_.lease().claim().on_overdraft;
    } else {
      selector_.note_choice(selector_.chain().size(), health.standings);
      const Calendar& calendar = source_.planned.context.snapshot.config().calendar;
      co_return selector_.give_up(health.standings, {health.at, calendar.day_of(WallClock::now())}, calendar);
    }
  }
  co_return cancellation(source_.planned.context.exchange);
}

net::Task<Result<AttemptLoop::Admitted>> AttemptLoop::admit(const Fallback::Try& choice,
                                                            const ModelHealth::View& seen) {
  Lease& lease = scope_.lease();
  lease.claim().options = selector_.options_for(choice.models);
  scope_.set_phase(Phase::queued, selector_.model(choice.models.front()).name);
  const TimePoint asked_at = Clock::now();
  const Lease::Terms terms{.since = std::exchange(queued_since_, std::nullopt).value_or(asked_at),
                           .patience = policy_.patience,
                           .pause_at = choice.reconsider_at,
                           .give_up_at = selector_.give_up_at(asked_at, scope_.record().waited)};
  const Lease::Outcome outcome = co_await lease.acquire(waiter_, terms);
  const limits::BlockingLimit& limit = outcome.blocking_limit;
  scope_.add_wait(Clock::now() - asked_at, limit.description);
  const std::string_view models_limit = limit.is_callers ? "" : std::string_view(limit.description);

  scope_.cancel_if_revoked();
  if (waiter_.cancelled()) co_return cancellation(source_.planned.context.exchange);
  if (outcome.verdict == Verdict::granted) {
    selector_.note_choice(choice.models[outcome.option], seen.standings, models_limit);
    co_return Admitted(choice.models[outcome.option]);
  }
  if (outcome.verdict == Verdict::over_budget) {
    note_shortfall(choice.models[outcome.option], lease.claim().shortfall());
    co_return Admitted();
  }
  if (outcome.verdict == Verdict::waiting && outcome.paused) {
    queued_since_ = terms.since;
    selector_.fallback().note_wait();
    co_return Admitted();
  }
  selector_.note_choice(selector_.chain().size(), seen.standings, models_limit);
  co_return not_admitted(outcome);
}

// An earlier context-length error is preferred, since the agent can fix that by compacting.
Failure AttemptLoop::not_admitted(const Lease::Outcome& outcome) const {
  if (auto overflow = selector_.fallback().overflow()) return std::move(*overflow);
  if (outcome.is_redis_unavailable) return redis_away();
  if (outcome.verdict == Verdict::queue_full) return queue_full();
  return waited_too_long(Waiting::request, outcome.blocking_limit, scope_.record().waited);
}

net::Task<Answer> AttemptLoop::call(std::size_t position) {
  AdmittedAttempt::Grant grant{.position = position, .fitted_cap = selector_.fitted_cap(position)};
  std::unique_ptr<AdmittedAttempt> admitted =
      co_await source_.factory.make_or_refund(source_, scope_, selector_.fallback(), std::move(grant));
  if (!admitted) co_return nullptr;
  scope_.record_in_flight(admitted->record_if_interrupted(source_.planned.plan.route));

  if (!policy_.hedge_after || selector_.chain().size() == 1) {
    co_await admitted->attempt().start();
    co_return co_await accept_or_record(std::move(admitted));
  }
  Hedge hedge(source_, scope_, selector_);
  hedge.start(std::move(admitted));
  while (true) {
    std::unique_ptr<AdmittedAttempt> result = co_await hedge.next_result();
    if (!result) co_return nullptr;
    Answer answer = co_await accept_or_record(std::move(result));
    if (answer) co_return std::move(answer);
  }
}

net::Task<Answer> AttemptLoop::accept_or_record(std::unique_ptr<AdmittedAttempt> admitted) {
  Attempt& attempt = admitted->attempt();
  scope_.notes().dropped = admitted->dropped();
  if (attempt.has_answer()) {
    scope_.set_phase(Phase::answering, attempt.model().name);
    if (policy_.delivery == config::Delivery::whole) co_await attempt.buffer_answer();
    if (!attempt.failed_while_buffered()) {
      admitted->permit().answered();
      source_.repairs.learn(attempt.model());
      co_return std::move(admitted);
    }
  }
  co_await record_failure(*admitted);
  co_return nullptr;
}

net::Task<> AttemptLoop::record_failure(AdmittedAttempt& admitted) {
  Attempt& attempt = admitted.attempt();
  const ProviderError& error = attempt.error().value();
  std::optional<dialect::Repair> repair;
  const auto examine = [&] {
    if (!error.evidence.empty() && dialect::is_quoted_from(source_.request.root(), error.evidence))
      attempt.reclassify(ProviderErrorKind::unsupported);
    repair = AttemptFactory::find_repair(source_, attempt);
  };
  // The search for a repair builds the request several times.
  const std::size_t passes = error.evidence.empty() && error.wording.empty() ? 0 : 4;
  co_await net::Offload(source_.planned.context.exchange, passes * source_.request.work_size(), examine);
  if (repair) {
    source_.repairs.add(attempt.model(), *repair);
    attempt.reclassify(ProviderErrorKind::repaired, "repaired with " + repair->describe());
  } else if (std::ranges::count(refreshed_, &attempt.model()) == 0 && attempt.refresh_credential()) {
    refreshed_.push_back(&attempt.model());
    attempt.reclassify(ProviderErrorKind::repaired, "repaired with new credentials");
  }
  // Health is told before the slot is freed, so that the request that gets the slot knows of the error.
  const limits::Health::Effect effect = admitted.permit().failed(error, breaker_for(error, source_.planned));
  if (effect.blames_request) attempt.reclassify(ProviderErrorKind::unsupported);
  selector_.fallback().record(
      admitted.position(), error,
      {attempt.is_translated(), effect.has_another_key, repair && repair->loses_content}, Clock::now(),
      random_fraction());
  admitted.record_and_charge();
}

net::Task<> AttemptLoop::sleep(Fallback::Sleep pause, const ModelHealth::View& seen) {
  scope_.set_phase(Phase::sleeping, selector_.model(0).name);
  if (!pause.for_probe) {
    co_await waiter_.sleep_until(pause.until);
  } else if (source_.health.watch_probes(seen, waiter_)) {
    co_await waiter_.wait(pause.until);
  }
  const PassedOver awaited =
      selector_.fallback().why_not(pause.model, seen.standings[pause.model], selector_.chain().size());
  scope_.add_wait(Clock::now() - seen.at, awaited.describe());
}

// There is no use in waiting for a model that the request could not pay for afterwards.
bool AttemptLoop::drop_unaffordable_models() {
  bool has_dropped = false;
  for (std::size_t position = 0; position < selector_.chain().size(); ++position) {
    if (selector_.fallback().is_out(position)) continue;
    if (const auto shortfall = scope_.lease().shortfall_for(selector_.option_at(position))) {
      note_shortfall(position, *shortfall);
      has_dropped = true;
    }
  }
  return has_dropped;
}

void AttemptLoop::note_shortfall(std::size_t position, const limits::Shortfall& shortfall) {
  if (!scope_.lease().claim().on_overdraft) scope_.observer().could_not_afford(shortfall);
  selector_.note_shortfall(position, shortfall);
}

}  // namespace sluice::gateway
