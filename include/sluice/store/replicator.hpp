#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "sluice/store/access.hpp"

namespace sluice::store {

// A daemon's place in a cluster's PostgreSQL. One thread ships the ledger's rows. Another keeps the ledger's
// keys and grants the same as the cluster's, on a connection of its own, so that no backlog delays a
// revocation. Every method may be called from any thread, and none waits for PostgreSQL.
class Replicator {
 public:
  struct Options {
    std::string url;
    std::filesystem::path data_dir;
    Calendar calendar;
    std::optional<std::chrono::days> retention;
  };

  static constexpr Duration longest_wait_at_start = 2s;
  static constexpr Duration longest_wait_at_end = 1s;
  static constexpr std::size_t most_waiting = 1024;

  // Waits briefly for the cluster's keys. Throws StoreError only for a bad URL or a missing libpq.
  explicit Replicator(Options options);
  Replicator(const Replicator&) = delete;
  Replicator& operator=(const Replicator&) = delete;
  // Waits briefly for the last rows to be shipped. What is left goes after the next start.
  ~Replicator();

  // That of this process's ledger on the directory, if it has one.
  static Replicator* of(const std::filesystem::path& data_dir);

  // Ships what the ledger has stored so far. Calls `done`, which must not throw, once that has succeeded or
  // failed: at once if PostgreSQL is known to be away, or too many are waiting.
  void replicate(std::function<void()> done = {});
  // The same, but waits for it for so long at most.
  void replicate_within(Duration longest);

  // `watcher` is called, on another thread, whenever the keys or grants may have changed.
  void watch_access(std::function<void(const Access&)> watcher);
  // For when the watcher's target and the readers are about to go: it ends the calls, and all readings.
  void detach_clients();

  // What a reader of the cluster's tables connects with. The token stops it when PostgreSQL goes away.
  struct ReaderAccess {
    std::string url;
    std::stop_token stop;
  };
  // Throws PostgresUnavailable if it is known to be.
  ReaderAccess reader_access() const;

  // Why rows or keys are not being shared, while that is so.
  std::optional<std::string> error() const;

 private:
  class Crew;
  std::unique_ptr<Crew> crew_;
};

// Throws StoreError if it is malformed, or libpq is missing. It connects to nothing.
void check_postgres_url(const std::string& url);

}  // namespace sluice::store
