#include "entrant.hpp"

namespace sluice::gateway {

Lane::~Lane() {
  request_.cancel_also(nullptr);
  cancel();
}

void Lane::start(Entrant entrant) {
  entrant_.emplace(std::move(entrant));
  is_running_ = true;
  net::spawn(run());
}

net::Task<> Lane::run() {
  try {
    co_await entrant_->start();
  } catch (...) {
    exception_ = std::current_exception();
  }
  is_running_ = false;
  // Posted, since the request may destroy this lane as soon as it wakes.
  request_.remote_signal()();
}

Entrant Lane::take() {
  if (exception_) std::rethrow_exception(exception_);
  Entrant entrant = std::move(*entrant_);
  entrant_.reset();
  if (entrant.attempt->has_answer()) request_.cancel_also(&waiter_);
  return entrant;
}

}  // namespace sluice::gateway
