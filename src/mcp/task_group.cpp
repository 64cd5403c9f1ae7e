#include "task_group.hpp"

#include "sluice/net/contain.hpp"

namespace sluice::mcp {

std::function<void()> TaskGroup::start(Work work) {
  const auto waiter = std::make_shared<net::Waiter>(loop_);
  std::function<void()> cancel = loop_.remote([weak = std::weak_ptr(waiter)] {
    if (const auto alive = weak.lock()) alive->cancel();
  });
  net::spawn(run(std::move(work), waiter));
  return cancel;
}

void TaskGroup::cancel_all() {
  // Iterates over a copy, because a cancelled task removes itself from the set.
  for (const WaiterPtr& waiter : std::set(running_)) waiter->cancel();
}

void TaskGroup::when_done(std::function<void()> callback) {
  when_done_ = std::move(callback);
  if (running_.empty()) when_done_();
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the coroutine must own them
net::Task<> TaskGroup::run(Work work, WaiterPtr waiter) {
  try {
    running_.insert(waiter);
    co_await work(*waiter);
  } catch (...) {
    net::log_exception("the tool relay");
  }
  running_.erase(waiter);
  if (running_.empty() && when_done_) when_done_();
}

}  // namespace sluice::mcp
