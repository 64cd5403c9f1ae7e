#include "lane.hpp"

namespace sluice::gateway {

Lane::~Lane() {
  request_.cancel_also(nullptr);
  cancel();
}

void Lane::start(AdmittedAttempt admitted) {
  admitted_.emplace(std::move(admitted));
  is_running_ = true;
  net::spawn(run());
}

net::Task<> Lane::run() {
  try {
    co_await admitted_->start();
  } catch (...) {
    exception_ = std::current_exception();
  }
  is_running_ = false;
  // Posted, since the request may destroy this lane as soon as it wakes.
  request_.remote_signal()();
}

AdmittedAttempt Lane::take() {
  if (exception_) std::rethrow_exception(exception_);
  AdmittedAttempt admitted = std::move(*admitted_);
  admitted_.reset();
  if (admitted.attempt->has_answer()) request_.cancel_also(&waiter_);
  return admitted;
}

}  // namespace sluice::gateway
