#pragma once

#include <functional>
#include <memory>
#include <set>

#include "sluice/net/waiter.hpp"

namespace sluice::mcp {

// The coroutines of one loop that nobody awaits. It knows them all, so that the loop can outlast them.
class TaskGroup {
 public:
  // What it captures lives until its task has ended.
  using Work = std::function<net::Task<>(net::Waiter&)>;

  explicit TaskGroup(net::Loop& loop) : loop_(loop) {}

  // Runs it up to its first wait. The result cancels it, on a later turn of the loop.
  std::function<void()> start(Work work);
  void cancel_all();
  // Called once there is none left.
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
