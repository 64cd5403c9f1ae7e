#include "sluice/net/waiter.hpp"

namespace sluice::net {

Waiter::Waiter(Loop& loop) : loop_(loop), timer_(loop, [this] { resume(Wake::timed_out); }) {}

Task<bool> Waiter::sleep_until(TimePoint time) {
  while (true) {
    const Wake wake = co_await wait(time);
    if (wake != Wake::signalled) co_return wake == Wake::timed_out;
  }
}

void Waiter::cancel() {
  cancelled_ = true;
  if (also_cancelled_ != nullptr) also_cancelled_->cancelled_ = true;
  // One coroutine uses both waiters, so it sleeps on one at most. Once resumed, it may destroy both.
  if (sleeper_) {
    resume(Wake::cancelled);
  } else if (also_cancelled_ != nullptr) {
    also_cancelled_->resume(Wake::cancelled);
  }
}

void Waiter::cancel_also(Waiter* other) {
  also_cancelled_ = other;
  if (other != nullptr && cancelled_) other->cancelled_ = true;
}

std::function<void()> Waiter::remote_signal() {
  if (!self_) self_ = std::make_shared<Waiter*>(this);
  return loop_.remote([self = std::weak_ptr(self_)] {
    if (const auto alive = self.lock()) (*alive)->signal();
  });
}

void Waiter::resume(Wake wake) {
  if (!sleeper_) return;
  wake_ = wake;
  timer_.set(never);
  std::exchange(sleeper_, nullptr).resume();
}

}  // namespace sluice::net
