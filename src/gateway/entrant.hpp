#pragma once

#include <exception>

#include "admitter.hpp"
#include "attempt.hpp"
#include "health_board.hpp"

namespace sluice::gateway {

// An attempt that was admitted, until it has answered or failed.
struct Entrant {
  std::size_t position = 0;  // in the chain
  Lease& lease;
  HealthBoard::Pass pass;
  std::unique_ptr<Attempt> attempt;
  dialect::Outgoing outgoing;
  bool translated = false;
  bool needs_new_connection = false;
  std::string dropped;

  net::Task<> start() { return attempt->start(std::move(outgoing), needs_new_connection); }
};

// Runs one entrant beside its request's coroutine, which it signals at the first output or fault.
class Lane {
 public:
  explicit Lane(net::Waiter& request) : request_(request), waiter_(request.loop()) {}
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane();

  // The one to make its attempt with.
  net::Waiter& waiter() { return waiter_; }
  void start(Entrant entrant);
  // The attempt ends at once, with a fault.
  void cancel() { waiter_.cancel(); }

  // Null when the lane is empty.
  const Attempt* attempt() const { return entrant_ ? entrant_->attempt.get() : nullptr; }
  bool has_result() const { return entrant_ && !is_running_; }
  // From here on the request's own coroutine may drive the attempt, and its hang-up ends it.
  Entrant take();

 private:
  net::Task<> run();

  net::Waiter& request_;
  net::Waiter waiter_;
  std::optional<Entrant> entrant_;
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
