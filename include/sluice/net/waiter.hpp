#pragma once

#include <coroutine>
#include <cstdint>
#include <functional>
#include <memory>

#include "sluice/net/loop.hpp"
#include "sluice/net/task.hpp"
#include "sluice/net/timer.hpp"

namespace sluice::net {

enum class Wake : std::uint8_t { signalled, timed_out, cancelled };

// A request's coroutine sleeps on one Waiter, whatever it waits for. A hang-up or a shutdown therefore wakes
// it in any phase, with Wake::cancelled. As with a condition variable, a signal may be about something
// else: check the condition again after waking.
class Waiter {
 public:
  struct Sleep {
    Waiter& waiter;
    TimePoint deadline;

    bool await_ready() const { return waiter.cancelled_; }
    void await_suspend(std::coroutine_handle<> sleeper) const {
      waiter.timer_.set(deadline);  // first, since it may throw
      waiter.sleeper_ = sleeper;
    }
    Wake await_resume() const { return waiter.cancelled_ ? Wake::cancelled : waiter.wake_; }
  };

  explicit Waiter(Loop& loop);

  Sleep wait(TimePoint deadline) { return {*this, deadline}; }
  // Ignores signals. False if it was cancelled.
  Task<bool> sleep_until(TimePoint time);

  // These two resume the sleeping coroutine at once, and it may destroy the caller. Call them last.
  void signal() { resume(Wake::signalled); }
  void cancel();  // permanent: later waits return at once

  bool cancelled() const { return cancelled_; }
  Loop& loop() const { return loop_; }

  // A function that signals from any thread. It never throws, and does nothing once this waiter is gone.
  std::function<void()> remote_signal();

 private:
  void resume(Wake wake);

  Loop& loop_;
  Timer timer_;
  std::coroutine_handle<> sleeper_;
  std::shared_ptr<Waiter*> self_;
  Wake wake_ = Wake::signalled;
  bool cancelled_ = false;
};

}  // namespace sluice::net
