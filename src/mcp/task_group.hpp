#pragma once

#include <functional>
#include <memory>
#include <set>

#include "sluice/net/waiter.hpp"

namespace sluice::mcp {

// Owns the detached coroutines of one loop, so that the loop can be kept running until all have ended.
class TaskGroup {
 public:
  // The function's captures live until its task has ended.
  using Work = std::function<net::Task<>(net::Waiter&)>;

  explicit TaskGroup(net::Loop& loop) : loop_(loop) {}

  // Runs the work until it first suspends. The returned function cancels it, on a later iteration of the
  // loop.
  std::function<void()> start(Work work);
  void cancel_all();
  // Calls the callback once no task is running.
  void when_done(std::function<void()> callback);

  net::Loop& loop() const { return loop_; }

 private:
  using WaiterPtr = std::shared_ptr<net::Waiter>;

  net::Task<> run(Work work, WaiterPtr waiter);

  net::Loop& loop_;
  std::set<WaiterPtr> running_;
  std::function<void()> when_done_;
};

}  // namespace sluice::mcp
