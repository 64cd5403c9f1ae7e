#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "sluice/core/failure.hpp"
#include "sluice/net/waiter.hpp"
#include "sluice/store/ledger_client.hpp"

namespace sluice::gateway {

// Does the work that waits for SQLite, one job at a time, on a thread that yields to the event loops. The
// thread and its connection exist only from the first job on.
class Clerk {
 public:
  // It may outlive its request, so it owns what it uses. It may throw admin::BadInput.
  using Job = std::function<std::string(store::LedgerClient&)>;

  // Any key may ask for its usage, so those jobs can take only a part of the queue.
  enum class Rank : std::uint8_t { caller, admin };
  static constexpr std::size_t most_waiting = 128;
  static constexpr std::size_t most_waiting_callers = 64;

  Clerk(std::filesystem::path data_dir, Calendar calendar)
      : data_dir_(std::move(data_dir)), calendar_(std::move(calendar)) {}

  // A job that has not begun when its client leaves is dropped.
  net::Task<Result<std::string>> run(net::Waiter& waiter, Job job, Rank rank);

 private:
  struct Errand;

  bool enqueue(const std::shared_ptr<Errand>& errand, Rank rank);
  void work(const std::stop_token& stop);
  Result<std::string> attempt(const Job& job);

  std::filesystem::path data_dir_;
  Calendar calendar_;
  std::optional<store::LedgerClient> ledger_;  // the thread's own
  std::mutex mutex_;
  std::condition_variable_any has_work_;
  std::deque<std::weak_ptr<Errand>> queue_;
  std::jthread thread_;  // last, so that it ends first
};

}  // namespace sluice::gateway
