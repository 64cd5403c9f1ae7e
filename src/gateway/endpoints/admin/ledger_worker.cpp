#include "clerk.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <atomic>

#include "sluice/admin/query.hpp"
#include "sluice/telemetry/log.hpp"

namespace sluice::gateway {
namespace {

// Against a busy loop on the same core, it gets about a tenth of the time.
constexpr int niceness = 10;

Failure try_again(std::string message) {
  return {.code = ErrorCode::overloaded, .message = std::move(message), .retry_after = 1s};
}

}  // namespace

struct Clerk::Errand {
  Job job;
  std::function<void()> wake;
  std::optional<Result<std::string>> result;
  std::atomic<bool> is_done = false;
};

net::Task<Result<std::string>> Clerk::run(net::Waiter& waiter, Job job, Rank rank) {
  const auto errand = std::make_shared<Errand>();
  errand->job = std::move(job);
  errand->wake = waiter.remote_signal();
  if (!enqueue(errand, rank)) co_return try_again("Too many readings of the ledger are waiting. Try again.");
  while (!errand->is_done) {
    const net::Wake wake = co_await waiter.wait(never);
    if (wake == net::Wake::cancelled) co_return try_again("Sluice is stopping. Try again.");
  }
  co_return std::move(*errand->result);
}

bool Clerk::enqueue(const std::shared_ptr<Errand>& errand, Rank rank) {
  const std::scoped_lock lock(mutex_);
  if (queue_.size() >= (rank == Rank::admin ? most_waiting : most_waiting_callers)) return false;
  if (!thread_.joinable()) thread_ = std::jthread([this](const std::stop_token& stop) { work(stop); });
  queue_.push_back(errand);
  has_work_.notify_one();
  return true;
}

void Clerk::work(const std::stop_token& stop) {
  setpriority(PRIO_PROCESS, static_cast<id_t>(gettid()), niceness);
  std::unique_lock lock(mutex_);
  while (has_work_.wait(lock, stop, [&] { return !queue_.empty(); }) && !stop.stop_requested()) {
    const std::shared_ptr<Errand> errand = queue_.front().lock();
    queue_.pop_front();
    if (!errand) continue;
    lock.unlock();
    errand->result = attempt(errand->job);
    errand->is_done = true;
    errand->wake();
    lock.lock();
  }
}

Result<std::string> Clerk::attempt(const Job& job) {
  try {
    if (!ledger_) ledger_.emplace(data_dir_, calendar_, store::LedgerClient::Intent::daemon);
    return job(*ledger_);
  } catch (const admin::BadInput& mistake) {
    return Failure{.message = mistake.what(), .final = true};
  } catch (const std::exception& error) {
    ledger_.reset();
    telemetry::Line(telemetry::Level::error, "the ledger could not be read").add("cause", error.what());
    return try_again("Sluice could not use its ledger. Its log says why.");
  }
}

}  // namespace sluice::gateway
