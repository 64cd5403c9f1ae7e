#pragma once

#include <exception>

#include "admitted_attempt.hpp"

namespace sluice::gateway {

// Runs one attempt beside its request's coroutine, which it signals at the first output or fault.
class Lane {
 public:
  explicit Lane(net::Waiter& request) : request_(request), waiter_(request.loop()) {}
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane();

  // The one to make its attempt with.
  net::Waiter& waiter() { return waiter_; }
  void start(AdmittedAttempt admitted);
  // The attempt ends at once, with a fault.
  void cancel() { waiter_.cancel(); }

  // Null when the lane is empty.
  const Attempt* attempt() const { return admitted_ ? admitted_->attempt.get() : nullptr; }
  bool has_result() const { return admitted_ && !is_running_; }
  // From here on the request's own coroutine may drive the attempt, and its hang-up ends it.
  AdmittedAttempt take();

 private:
  net::Task<> run();

  net::Waiter& request_;
  net::Waiter waiter_;
  std::optional<AdmittedAttempt> admitted_;
  std::exception_ptr exception_;
  bool is_running_ = false;
};

// It must outlive the attempts that ran in it.
struct Race {
  Race(net::Waiter& request, Admitter& admitter) : hedge_lease(admitter), first(request), hedge(request) {}

  Lease hedge_lease;
  Lane first;
  Lane hedge;
};

}  // namespace sluice::gateway
