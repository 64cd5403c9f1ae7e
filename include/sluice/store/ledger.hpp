#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sluice/core/record.hpp"
#include "sluice/store/access.hpp"
#include "sluice/store/error.hpp"
#include "sluice/store/replicator.hpp"
#include "sluice/store/spend.hpp"

namespace sluice::store {

// The daemon's side of a data directory. Records go to a journal at once, and from there into SQLite on a
// thread of the ledger's own. Every method may be called from any thread.
class Ledger {
 public:
  struct Options {
    std::filesystem::path data_dir;
    Calendar calendar;
    // Rows are kept for this many days before today. Daily totals are kept for ever.
    std::optional<std::chrono::days> retention;
    // While the journal cannot be written, this much waits in memory. Later records are lost.
    std::size_t backlog_bytes = std::size_t{16} << 20;
    // If set, rows are also shipped to that server, and keys and grants are the cluster's.
    std::string postgres;
  };

  static constexpr std::size_t most_waiting_refreshes = 1024;

  // Takes the directory and recovers what a crash left in it. Throws StoreError.
  explicit Ledger(Options options);
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;
  ~Ledger();

  // The row that a request gets if the process dies now. Its next note or its record supersedes it.
  // Like record(), it makes one write() and never waits for SQLite, so an event loop may call it.
  void record_in_flight(const RequestRecord& request);
  // The final row, once for each request. On return it survives the death of the process.
  // Returns its serial number, which for a lost record is higher than any other.
  std::uint64_t record(const RequestRecord& request);

  // Why records are not being stored, while that is so.
  std::optional<std::string> error() const;
  std::int64_t lost_records() const;

  // Stores all that was recorded so far, then calls `done` on the ledger's thread; if the database cannot
  // be read, once it can. `done` must not throw. False, and no call, if too many are waiting already.
  bool refresh(std::function<void(Access)> done);

  // Counts on the ledger's thread, all that was recorded so far included. Nothing if it is in trouble.
  std::future<std::optional<SpendCount>> count_spend();

  // Null without PostgreSQL. All else here is about this node alone, and never waits for the cluster.
  Replicator* replicator() const;

  // For start-up: these wait for SQLite, and throw StoreError.
  Access access(Day today) const;
  std::vector<Spend> spend(Day today) const;

 private:
  class Writer;
  std::unique_ptr<Writer> writer_;
};

}  // namespace sluice::store
