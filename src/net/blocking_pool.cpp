#include "sluice/net/blocking_pool.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "sluice/net/contain.hpp"

namespace sluice::net {

struct BlockingPool::Job {
  std::function<void()> work;
  std::function<void()> wake_caller;  // empty if nobody awaits the job
  std::exception_ptr exception;
  std::atomic<bool> is_done = false;

  void run() noexcept {
    try {
      std::exchange(work, nullptr)();
    } catch (...) {
      exception = std::current_exception();
    }
  }

  void report() {
    if (!wake_caller && exception) std::rethrow_exception(exception);
    is_done = true;
    if (wake_caller) wake_caller();
  }
};

struct BlockingPool::State : std::enable_shared_from_this<State> {
  static constexpr Duration longest_idle = 30s;

  explicit State(const Options& own_options) : options(own_options) {}

  bool submit(const std::shared_ptr<Job>& job) {
    const std::scoped_lock lock(mutex);
    if (unfinished() >= options.threads && waiting() >= options.most_waiting) return false;
    if (unfinished() >= threads && threads < options.threads) {
      std::thread([self = shared_from_this()] { self->serve(); }).detach();
      ++threads;
    }
    queue.push_back(job);
    has_work.notify_one();
    return true;
  }

  void withdraw(const std::shared_ptr<Job>& job) {
    const std::scoped_lock lock(mutex);
    std::erase(queue, job);
  }

  void serve() {
    if (options.niceness != 0) setpriority(PRIO_PROCESS, static_cast<id_t>(gettid()), options.niceness);
    while (const std::shared_ptr<Job> job = take()) {
      job->run();
      {
        // Before the caller wakes, so that its next job finds this thread free.
        const std::scoped_lock lock(mutex);
        --running;
      }
      contain("a background job", [&] { job->report(); });
    }
  }

  // Null when the calling thread should end.
  std::shared_ptr<Job> take() {
    std::unique_lock lock(mutex);
    has_work.wait_for(lock, longest_idle, [this] { return is_stopping || !queue.empty(); });
    if (is_stopping || queue.empty()) {
      --threads;
      thread_ended.notify_all();
      return nullptr;
    }
    std::shared_ptr<Job> job = std::move(queue.front());
    queue.pop_front();
    ++running;
    return job;
  }

  // These two need the lock.
  std::size_t unfinished() const { return running + queue.size(); }
  std::size_t waiting() const { return unfinished() > options.threads ? unfinished() - options.threads : 0; }

  const Options options;
  std::mutex mutex;
  std::condition_variable has_work;
  std::condition_variable thread_ended;
  std::deque<std::shared_ptr<Job>> queue;
  std::size_t threads = 0;
  std::size_t running = 0;
  bool is_stopping = false;
};

BlockingPool::BlockingPool(const Options& options) : state_(std::make_shared<State>(options)) {}

BlockingPool::~BlockingPool() {
  std::unique_lock lock(state_->mutex);
  state_->is_stopping = true;
  state_->queue.clear();
  state_->has_work.notify_all();
  if (state_->options.waits_for_jobs)
    state_->thread_ended.wait(lock, [this] { return state_->threads == 0; });
}

bool BlockingPool::post(std::function<void()> work) {
  const auto job = std::make_shared<Job>();
  job->work = std::move(work);
  return state_->submit(job);
}

std::size_t BlockingPool::waiting() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->waiting();
}

Task<std::optional<JobError>> BlockingPool::run_and_wait(Waiter& waiter, std::function<void()> work,
                                                         TimePoint deadline) {
  if (waiter.cancelled()) co_return JobError::cancelled;
  const auto job = std::make_shared<Job>();
  job->work = std::move(work);
  job->wake_caller = waiter.remote_signal();
  if (!state_->submit(job)) co_return JobError::queue_full;
  while (!job->is_done) {
    const Wake wake = co_await waiter.wait(deadline);
    if (wake == Wake::signalled) continue;
    state_->withdraw(job);
    co_return wake == Wake::cancelled ? JobError::cancelled : JobError::timed_out;
  }
  if (job->exception) std::rethrow_exception(std::exchange(job->exception, nullptr));
  co_return std::nullopt;
}

}  // namespace sluice::net
