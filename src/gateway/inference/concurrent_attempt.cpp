#include "gateway/inference/concurrent_attempt.hpp"

namespace sluice::gateway {

ConcurrentAttempt::ConcurrentAttempt(net::Waiter& request) : request_(request), own_waiter_(request.loop()) {}

void ConcurrentAttempt::start(std::unique_ptr<AdmittedAttempt> admitted) {
  admitted_ = std::move(admitted);
  admitted_->attempt().wait_on(own_waiter_);
  is_running_ = true;
  // The request may destroy this object as soon as it wakes, so it is woken only after run() has returned.
  net::spawn(run(), [&request = request_] { request.signal(); });
}

net::Task<> ConcurrentAttempt::run() {
  try {
    co_await admitted_->attempt().start();
  } catch (...) {
    exception_ = std::current_exception();
  }
  is_running_ = false;
}

std::unique_ptr<AdmittedAttempt> ConcurrentAttempt::take() {
  if (exception_) std::rethrow_exception(exception_);
  admitted_->attempt().wait_on(request_);
  return std::move(admitted_);
}

}  // namespace sluice::gateway
