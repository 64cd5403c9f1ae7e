#include "sluice/net/timer.hpp"

#include <boost/asio/basic_waitable_timer.hpp>

#include "loop_core.hpp"

namespace sluice::net {

struct Timer::State : std::enable_shared_from_this<State> {
  State(Loop& loop, std::function<void()> callback) : timer(loop.core().io), on_due(std::move(callback)) {}

  void arm() {
    armed_for = never;  // stays so if async_wait throws, and the next set() tries again
    timer.expires_at(due);
    timer.async_wait([self = shared_from_this()](boost::system::error_code aborted) {
      if (!aborted) self->on_expiry();
    });
    armed_for = due;
  }

  void on_expiry() {
    armed_for = never;
    if (due == never) return;
    if (due > Clock::now()) {
      arm();
      return;
    }
    due = never;
    on_due();
  }

  boost::asio::basic_waitable_timer<Clock, boost::asio::wait_traits<Clock>, Executor> timer;
  std::function<void()> on_due;
  TimePoint due = never;
  TimePoint armed_for = never;  // never later than `due`
};

Timer::Timer(Loop& loop, std::function<void()> on_due)
    : state_(std::make_shared<State>(loop, std::move(on_due))) {}

// NOLINTNEXTLINE(bugprone-exception-escape): cancelling a timer cannot fail
Timer::~Timer() {
  state_->due = never;
  state_->timer.cancel();
}

void Timer::set(TimePoint due) {
  state_->due = due;
  if (due < state_->armed_for) state_->arm();
}

bool Timer::is_set() const {
  return state_->due != never;
}

}  // namespace sluice::net
