#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "sluice/core/result.hpp"
#include "sluice/core/time.hpp"
#include "sluice/net/task.hpp"
#include "sluice/net/waiter.hpp"

namespace sluice::net {

enum class JobError : std::uint8_t { queue_full, cancelled, timed_out };

// Runs blocking work off the event loops, oldest job first. A thread starts when a job needs it, and ends
// when it has been idle for a while. Any thread may submit jobs.
class BlockingPool {
 public:
  struct Options {
    // With one thread, jobs run one after another and may share state without a lock.
    std::size_t threads = 1;
    // How many jobs may wait while every thread is busy.
    std::size_t most_waiting = 0;
    int niceness = 0;
    // If true, the destructor waits for the jobs that have begun, so destroy the pool after the loops have
    // stopped. Jobs may then refer to anything that outlives the pool.
    bool waits_for_jobs = true;
  };

  explicit BlockingPool(const Options& options);
  BlockingPool(const BlockingPool&) = delete;
  BlockingPool& operator=(const BlockingPool&) = delete;
  // Drops the jobs that have not begun.
  ~BlockingPool();

  // Returns what `work` returns, and rethrows what it throws. If the caller is cancelled or times out, work
  // that has not begun is dropped. Work that has begun runs on, so it must own whatever it uses of the
  // caller's. Give a lambda a name before passing it: g++ 12 may destroy a temporary one twice.
  template <class Work, class Value = std::invoke_result_t<Work&>>
  Task<Result<Value, JobError>> run(Waiter& waiter, Work work, TimePoint deadline = never) {
    const auto value = std::make_shared<std::optional<Value>>();
    std::function<void()> store_value = [value, work = std::move(work)]() mutable { value->emplace(work()); };
    const std::optional<JobError> error = co_await run_and_wait(waiter, std::move(store_value), deadline);
    if (error) co_return *error;
    co_return std::move(**value);
  }

  // Runs work that nobody awaits, and logs what it throws. False if the queue is full.
  [[nodiscard]] bool post(std::function<void()> work);

  // How many jobs are waiting for a thread.
  std::size_t waiting() const;

 private:
  struct Job;
  struct State;

  Task<std::optional<JobError>> run_and_wait(Waiter& waiter, std::function<void()> work, TimePoint deadline);

  std::shared_ptr<State> state_;  // shared with the threads, which may outlive the pool
};

}  // namespace sluice::net
