#include "gateway/accounting/admitter.hpp"

#include "sluice/gateway/accounts.hpp"

namespace sluice::gateway {

using limits::Admission;
using limits::Moment;

Admitter::Admitter(net::Loop& timer_loop, const config::Config& config, const store::Ledger& ledger)
    : admission_(config.server.max_waiting),
      calendar_(config.calendar),
      timer_loop_(timer_loop),
      timer_(timer_loop, [this] {
        with([this](Admission& admission, Moment now) {
          timer_due_ = never;
          admission.advance(now);
        });
      }) {
  with([&](Admission& admission, Moment now) {
    for (const auto& [scope, used] : budgeted_spend(config, ledger.spend(now.day), now.day))
      admission.restore(scope, used);
    admission.reconfigure(config, 0, now);
  });
}

void Admitter::apply_grants(std::span<const store::Grant> grants) {
  with([&](Admission& admission, Moment now) {
    SpendByScope granted;
    add_grants(granted, grants, now.day);
    for (const auto& [scope, sums] : granted)
      admission.set_granted(scope, sums.granted_today, sums.granted_this_month, now);
  });
}

void Admitter::join_cluster(limits::ClusterAdmission::Options options, std::function<void()> request_flush) {
  const std::scoped_lock lock(mutex_);
  cluster_admission_.emplace(admission_, options);
  request_flush_ = std::move(request_flush);
}

void Admitter::leave_cluster() {
  const std::scoped_lock lock(mutex_);
  request_flush_ = nullptr;
}

// Only its own loop may set the timer.
void Admitter::advance_timer() {
  timer_loop_.post([this] {
    const std::scoped_lock lock(mutex_);
    timer_.set(timer_due_);
  });
  timer_due_ = admission_.next_refill();
}

}  // namespace sluice::gateway
