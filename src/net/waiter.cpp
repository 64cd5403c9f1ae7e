#include "sluice/net/waiter.hpp"

namespace sluice::net {
namespace {

struct Detached {
  // The language calls a promise's members on an object.
  // NOLINTBEGIN(readability-convert-member-functions-to-static)
  struct promise_type {
    Detached get_return_object() { return {}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
  // NOLINTEND(readability-convert-member-functions-to-static)
};

Detached run_detached(Task<> task) {
  co_await std::move(task);
}

}  // namespace

void spawn(Task<> task) {
  run_detached(std::move(task));
}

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
  (sleeper_ || also_cancelled_ == nullptr ? this : also_cancelled_)->resume(Wake::cancelled);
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
