#include "admitter.hpp"

namespace sluice::gateway {

using limits::Admission;
using limits::Moment;
using limits::Verdict;

Admitter::Admitter(net::Loop& timer_loop, const config::Config& config)
    : admission_(config.server.max_waiting),
      calendar_(config.calendar),
      timer_loop_(timer_loop),
      timer_(timer_loop, [this] {
        with([this](Admission& admission, Moment now) {
          timer_due_ = never;
          admission.advance(now);
        });
      }) {}

void Admitter::wake_earlier() {
  timer_due_ = admission_.next_refill();
  timer_loop_.post([this] {
    const std::scoped_lock lock(mutex_);
    timer_.set(timer_due_);
  });
}

net::Task<Lease::Outcome> Lease::acquire(net::Waiter& waiter, Terms terms) {
  if (claim_.caller.empty() && claim_.options.front().scopes.empty()) co_return Outcome{Verdict::granted};
  has_asked_ = true;
  Outcome outcome;
  std::size_t accepted = 1;
  TimePoint next_accepted_at = terms.since + terms.patience;
  while (true) {
    bool last_try = false;
    admitter_.with([&](Admission& admission, Moment now) {
      const bool gives_up = now.time >= terms.give_up_at || waiter.cancelled();
      last_try = gives_up || now.time >= terms.pause_at;
      for (; accepted < claim_.options.size() && (gives_up || next_accepted_at <= now.time); ++accepted) {
        next_accepted_at += terms.patience;
      }
      admission.ask(claim_, accepted, now);
      outcome = {claim_.verdict(), claim_.option(), last_try && !gives_up};
      if (outcome.verdict == Verdict::waiting && !last_try) {
        if (!claim_.on_verdict) claim_.on_verdict = waiter.remote_signal();
        return;
      }
      if (outcome.verdict == Verdict::waiting) outcome.obstacle = Admission::obstacle(claim_);
      if (outcome.verdict != Verdict::granted) admission.withdraw(claim_, now);
    });
    if (outcome.verdict != Verdict::waiting || last_try) co_return outcome;
    const TimePoint wake_at = std::min(
        {accepted < claim_.options.size() ? next_accepted_at : never, terms.pause_at, terms.give_up_at});
    co_await waiter.wait(wake_at);
  }
}

bool Lease::is_over_budget() {
  has_asked_ = true;
  bool falls_short = false;
  admitter_.with(
      [&](Admission& admission, Moment now) { falls_short = admission.is_over_budget(claim_, now); });
  return falls_short;
}

void Lease::settle(const limits::Charge& used) {
  if (has_asked_)
    admitter_.with([&](Admission& admission, Moment now) { admission.settle(claim_, used, now); });
}

void Lease::give_back_unused() {
  if (has_asked_) admitter_.with([&](Admission& admission, Moment now) { admission.withdraw(claim_, now); });
}

void Lease::release() {
  if (!std::exchange(has_asked_, false)) return;
  admitter_.with([&](Admission& admission, Moment now) { admission.leave(claim_, now); });
}

}  // namespace sluice::gateway
