#include "inference.hpp"
#include "sluice/core/random.hpp"
#include "sluice/limits/pricing.hpp"

// One attempt: from its grant to its answer, or to what its failure teaches.
namespace sluice::gateway {
namespace {

using routing::Fallback;

// Of a request that a crash cuts off, nothing is known but its input. This much output is assumed.
constexpr Tokens output_assumed_at_a_crash = 1000;

constexpr std::size_t longest_dropped_list = 1024;

}  // namespace

net::Task<> Inference::try_model(Fallback& fallback, std::size_t position) {
  std::optional<AdmittedAttempt> admitted = prepare_attempt(fallback, position, lease_, exchange_.waiter());
  if (!admitted) co_return;
  note_in_flight({admitted->attempt.get()});
  co_await admitted->start();
  co_await judge(fallback, *admitted);
}

// Gives the grant back if the model cannot be called after all.
std::optional<AdmittedAttempt> Inference::prepare_attempt(Fallback& fallback, std::size_t position,
                                                          Lease& lease, net::Waiter& waiter) {
  const config::ModelPtr& model = fallback.chain()[position];
  const auto stand_down = [&] {
    lease.give_back_unused();
    return std::nullopt;
  };
  if (fallback.is_retry(position) && !services_.health.may_retry(*model)) {
    fallback.drop(position);
    return stand_down();
  }
  // While this request queued, the model may have begun to rest.
  auto pass = services_.health.begin(model, conversation_key());
  if (!pass) return stand_down();
  auto outgoing = dialect::prepare(pending_->request, exchange_.request().headers, target_for(*model, *pass));
  if (!outgoing) {
    fallback.record(position, std::move(outgoing.error()), {}, Clock::now(), 0);
    return stand_down();
  }

  listing_->set(Traffic::Phase::calling, model->name);
  const Attempt::Setting setting{snapshot_, *plan_.policy,        summary_,
                                 model,     pass->provider_key(), &lease != &lease_};
  const bool translated = outgoing->dialect != summary_.endpoint.dialect;
  std::string dropped = printable(join(outgoing->dropped), longest_dropped_list);
  return AdmittedAttempt{.position = position,
                         .lease = lease,
                         .pass = std::move(*pass),
                         .attempt = std::make_unique<Attempt>(setting, services_.client, waiter),
                         .outgoing = std::move(*outgoing),
                         .translated = translated,
                         .needs_new_connection = fallback.needs_new_connection(position),
                         .dropped = std::move(dropped)};
}

// Makes it the answer, or records its failure.
net::Task<> Inference::judge(Fallback& fallback, AdmittedAttempt& admitted) {
  Attempt& attempt = *admitted.attempt;
  notes_.dropped = std::move(admitted.dropped);
  if (attempt.has_answer()) {
    listing_->set(Traffic::Phase::answering, attempt.model().name);
    if (plan_.policy->delivery == config::Delivery::whole) co_await attempt.hold();
  }
  if (attempt.has_answer() && !attempt.broke_unseen()) {
    admitted.pass.answered();
    answering_lease_ = &admitted.lease;
    attempt_ = std::move(admitted.attempt);
    co_return;
  }
  // Health first, so that a waiter who gets this slot already knows of the fault.
  const ProviderError& fault = attempt.fault().value();
  const bool has_another_key = admitted.pass.failed(fault, breaker_for(fault));
  fallback.record(admitted.position, fault, {admitted.translated, has_another_key}, Clock::now(),
                  random_fraction());
  conclude(attempt, admitted.lease);
}

void Inference::note_in_flight(std::initializer_list<const Attempt*> attempts) {
  record_.day = snapshot_.config().calendar.day_of(WallClock::now());
  record_.outcome = "interrupted";
  const std::size_t concluded = record_.attempts.size();
  for (const Attempt* attempt : attempts) {
    const config::Model& model = attempt->model();
    AttemptRecord guess{.model = model.name,
                        .provider = model.provider->name,
                        .outcome = record_.outcome,
                        .waited = attempt->is_hedge() ? Duration() : waited_for_attempt_,
                        .day = record_.day,
                        .usage = limits::worst_usage(summary_, plan_.route, model),
                        .estimated = true,
                        .started = attempt->started() - arrived_,
                        .hedge = attempt->is_hedge()};
    guess.usage.output = std::min(guess.usage.output, output_assumed_at_a_crash);
    limits::apply_price(guess, model);
    record_.attempts.push_back(std::move(guess));
  }
  services_.ledger.record_in_flight(record_);
  record_.attempts.resize(concluded);
}

// A route that is in a hurry says nothing about the model's health for everyone else.
const BreakerPolicy* Inference::breaker_for(const ProviderError& fault) const {
  const config::Policy& policy = *plan_.policy;
  const config::Policy& usual = snapshot_.config().defaults;
  const bool shortened =
      summary_.stream ? policy.timeout < usual.timeout : policy.response_timeout < usual.response_timeout;
  const bool counts = fault.kind == ProviderErrorKind::unavailable ||
                      (fault.kind == ProviderErrorKind::timed_out && !shortened);
  return counts ? &policy.breaker : nullptr;
}

dialect::Target Inference::target_for(const config::Model& model, const HealthBoard::Pass& pass) const {
  return {.model = model,
          .route = plan_.route,
          .key = pass.provider_key(),
          .user = record_.caller.user,
          .conversation = record_.caller.agent,
          .client_target = exchange_.request().target,
          .memory = &services_.reasoning,
          .now = record_.arrived,
          .cache_marks =
              conversation_->turn().is_worth_caching() ? plan_.policy->cache_marks : std::optional(false)};
}

}  // namespace sluice::gateway
