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

void Admitter::share(limits::ClusterAdmission::Options terms) {
  const std::scoped_lock lock(mutex_);
  cluster_admission_.emplace(admission_, terms);
}

void Admitter::on_news(std::function<void()> callback) {
  const std::scoped_lock lock(mutex_);
  on_news_ = std::move(callback);
}

net::Task<Lease::Outcome> Lease::acquire(net::Waiter& waiter, Terms terms) {
  if (claim_.caller.empty() && claim_.options.front().scopes.empty()) co_return Outcome{Verdict::granted};
  has_asked_ = true;
  Progress progress{.next_accepted_at = terms.since + terms.patience};
  while (true) {
    std::optional<Outcome> outcome;
    admitter_.with(
        [&](Admission& admission, Moment now) { outcome = ask(admission, now, terms, waiter, progress); });
    if (outcome) co_return std::move(*outcome);
    co_await waiter.wait(progress.wake_at);
  }
}

std::optional<Lease::Outcome> Lease::ask(Admission& admission, Moment now, const Terms& terms,
                                         net::Waiter& waiter, Progress& progress) {
  const bool is_cut_off =
      admission.cluster_admission() != nullptr && admission.cluster_admission()->refuses_all();
  const bool gives_up = now.time >= terms.give_up_at || waiter.cancelled() || is_cut_off;
  const bool is_last_try = gives_up || now.time >= terms.pause_at;
  const auto has_more_options = [&] { return progress.accepted < claim_.options.size(); };
  for (; has_more_options() && (gives_up || progress.next_accepted_at <= now.time); ++progress.accepted)
    progress.next_accepted_at += terms.patience;
  admission.ask(claim_, progress.accepted, now);

  // A ruling is awaited even by a request that will not queue; Redis's timeout bounds it.
  const bool awaits_ruling = claim_.verdict() == Verdict::proposed;
  if (awaits_ruling ? !waiter.cancelled() : claim_.verdict() == Verdict::waiting && !is_last_try) {
    if (!claim_.on_verdict) claim_.on_verdict = waiter.remote_signal();
    const TimePoint next_option_at = has_more_options() ? progress.next_accepted_at : never;
    progress.wake_at = awaits_ruling ? never : std::min({next_option_at, terms.pause_at, terms.give_up_at});
    return std::nullopt;
  }
  Outcome outcome{.verdict = awaits_ruling ? Verdict::waiting : claim_.verdict(),
                  .option = claim_.option(),
                  .paused = is_last_try && !gives_up,
                  .is_cut_off = is_cut_off};
  if (claim_.verdict() == Verdict::waiting) outcome.blocking_limit = Admission::blocking_limit(claim_);
  if (outcome.verdict != Verdict::granted) admission.withdraw(claim_, now);
  return outcome;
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
