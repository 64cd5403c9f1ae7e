#include "sluice/net/waiter.hpp"

#include <utility>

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
  resume(Wake::cancelled);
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
