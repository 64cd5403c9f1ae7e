#include "sluice/store/replicator.hpp"

#include <algorithm>
#include <condition_variable>
#include <future>
#include <map>
#include <mutex>
#include <utility>

#include "../data_dir.hpp"
#include "../ledger/access_tables.hpp"
#include "../ledger/audit_table.hpp"
#include "../ledger/key_marker.hpp"
#include "../ledger/rows.hpp"
#include "../ledger/schema.hpp"
#include "reconcile.hpp"
#include "retrying_thread.hpp"
#include "row_replicator.hpp"
#include "schema.hpp"
#include "sluice/store/node_id.hpp"
#include "sluice/telemetry/log.hpp"

namespace sluice::store {
namespace {

constexpr Duration follower_timeout = 5s;
constexpr Duration shipper_timeout = 30s;
// Polling covers lost notifications, and changes that a command made in the node's own tables.
constexpr Duration poll_interval = 1s;
// An idle shipper wakes this often, to expire rows and to notice that the server has changed.
constexpr Duration idle_interval = 5s;

struct Registry {
  std::mutex mutex;
  std::map<std::filesystem::path, Replicator*> by_data_dir;  // one for each open Ledger, at most
};

Registry& registry() {
  static Registry all;
  return all;
}

// The cluster's part and this node's. It differs once a key, a person or a grant has changed in either.
using AccessVersion = std::pair<std::int64_t, std::int64_t>;

AccessVersion access_version(Database& local, Database& shared) {
  constexpr std::string_view query = "SELECT access_changes FROM progress";
  return {value_of<std::int64_t>(shared, query), value_of<std::int64_t>(local, query)};
}

}  // namespace

class Replicator::Workers {
 public:
  explicit Workers(Options own_options) : options(std::move(own_options)) {
    postgres::check_url(options.url);
    node_ = node_id(options.data_dir);
    follower_.start(
        {.failure_message = "the cluster's keys and grants cannot be read, so the last known apply",
         .recovery_message = "the cluster's keys and grants are being read again",
         .job = [this](const std::stop_token& stop) { follow_access(stop); },
         .after_failure = [this] { stop_readers(); }});
    shipping_.start(
        {.failure_message = "rows cannot be shipped to PostgreSQL, and wait in this node's ledger",
         .recovery_message = "rows are being shipped to PostgreSQL again",
         .job = [this](const std::stop_token& stop) { ship_rows(stop); },
         .after_failure = [this] { release(take_waiting()); }});
    follower_.wait_for_first_result(longest_wait_at_start);
  }

  void replicate(std::function<void()> done) {
    std::unique_lock lock(mutex_);
    is_due_ = true;
    due_.notify_one();
    if (!done) return;
    if (waiting_.size() < most_waiting && !error()) {
      waiting_.push_back(std::move(done));
      return;
    }
    lock.unlock();
    done();
  }

  void watch_access(std::function<void(const Access&)> watcher) {
    const std::scoped_lock lock(watcher_mutex_);
    watcher_ = std::move(watcher);
    is_watcher_behind_ = true;
  }

  void watch_marks(MarkWatcher watcher) {
    const std::scoped_lock lock(watcher_mutex_);
    mark_watcher_ = std::move(watcher);
  }

  void stop_readers() {
    const std::scoped_lock lock(mutex_);
    std::exchange(readers_stop_, {}).request_stop();
  }

  void detach_clients() {
    watch_access(nullptr);
    watch_marks(nullptr);
    const std::scoped_lock lock(mutex_);
    readers_stop_.request_stop();
  }

  ReaderAccess reader_access() const {
    const std::scoped_lock lock(mutex_);
    if (const auto cause = follower_.error()) throw PostgresUnavailable(*cause);
    return {options.url, readers_stop_.get_token()};
  }

  std::optional<std::string> error() const {
    const auto cause = follower_.error();
    return cause ? cause : shipping_.error();
  }

  const Options options;

 private:
  using Waiting = std::vector<std::function<void()>>;

  Database open_local() const { return open_database(DataDir(options.data_dir).database()); }
  Day today() const { return options.calendar.day_of(WallClock::now()); }

  // This and ship_rows() return if the ledger was written back to a new file, and are then started again.
  void follow_access(const std::stop_token& stop) {
    const auto connection = std::make_shared<postgres::Connection>(options.url, follower_timeout, stop);
    Database shared = open_shared_database(connection);
    shared.execute(listen_for_access_changes);
    Database local = open_local();
    std::optional<AccessVersion> seen;
    std::int64_t last_mark = 0;
    while (!local.has_moved()) {
      const auto version = access_version(local, shared);
      const bool has_changed = std::exchange(seen, version) != version;
      if (has_changed) {
        for (const std::string& warning : reconcile_access(local, shared))
          telemetry::Line(telemetry::Level::warn, warning).add("from", "keys");
        mark_issued_keys(DataDir(options.data_dir), local);
      }
      notify_watcher(local, has_changed);
      copy_marks(read_marks(shared, last_mark), local);
      follower_.record_success();
      ship_audit(local, shared);
      connection->wait_for_notification(poll_interval);
    }
  }

  void notify_watcher(Database& local, bool has_changed) {
    const std::scoped_lock lock(watcher_mutex_);
    if (watcher_ && (has_changed || is_watcher_behind_)) watcher_(read_access(local, today()));
    is_watcher_behind_ = false;
  }

  // They are stored before the watcher is told, so that one that comes later finds them in the ledger.
  void copy_marks(const std::vector<Mark>& marks, Database& local) {
    if (marks.empty()) return;
    Transaction transaction(local, Transaction::Kind::write);
    MarkWriter writer(local);
    for (const Mark& mark : marks) writer.add(mark, today());
    writer.flush();
    transaction.commit();

    const std::scoped_lock lock(watcher_mutex_);
    if (mark_watcher_) mark_watcher_(marks);
  }

  void ship_rows(const std::stop_token& stop) {
    Database shared =
        open_shared_database(std::make_shared<postgres::Connection>(options.url, shipper_timeout, stop));
    Database local = open_local();
    // If a power cut loses the checkpoint, some rows are only sent twice.
    local.execute("PRAGMA synchronous = NORMAL");
    RowReplicator shipper(local, shared, node_);
    while (!stop.stop_requested() && !local.has_moved()) {
      // A caller that asks after this point may be waiting for rows that this round misses.
      const std::size_t asked = begin_round();
      for (bool has_more = true; has_more;) {
        has_more = shipper.ship_batch();
        shipping_.record_success();
      }
      release(take_waiting(asked));
      if (const auto first_day = options.keep_since(); first_day && expire_some_rows(shared, *first_day))
        continue;
      if (group_some_rows(shared)) continue;
      // An idle connection is probed, to notice a server that has gone.
      if (!wait_until_due(stop)) shared.execute("SELECT");
    }
  }

  std::size_t begin_round() {
    const std::scoped_lock lock(mutex_);
    is_due_ = false;
    return waiting_.size();
  }

  bool wait_until_due(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    return due_.wait_for(lock, stop, idle_interval, [&] { return is_due_; });
  }

  Waiting take_waiting(std::size_t most = most_waiting) {
    const std::scoped_lock lock(mutex_);
    const auto end = waiting_.begin() + static_cast<std::ptrdiff_t>(std::min(most, waiting_.size()));
    Waiting taken(std::make_move_iterator(waiting_.begin()), std::make_move_iterator(end));
    waiting_.erase(waiting_.begin(), end);
    return taken;
  }

  static void release(const Waiting& waiting) {
    for (const auto& done : waiting) done();
  }

  std::string node_;

  mutable std::mutex mutex_;
  std::condition_variable_any due_;
  bool is_due_ = false;
  Waiting waiting_;
  std::stop_source readers_stop_;

  std::mutex watcher_mutex_;  // held during a call
  std::function<void(const Access&)> watcher_;
  MarkWatcher mark_watcher_;
  bool is_watcher_behind_ = false;

  // Declared last, so that the threads stop before the other members are destroyed.
  RetryingThread follower_;
  RetryingThread shipping_;
};

Replicator::Replicator(Options options) : workers_(std::make_unique<Workers>(std::move(options))) {
  const std::scoped_lock lock(registry().mutex);
  registry().by_data_dir[workers_->options.data_dir] = this;
}

Replicator::~Replicator() {
  replicate_within(longest_wait_at_end);
  const std::scoped_lock lock(registry().mutex);
  registry().by_data_dir.erase(workers_->options.data_dir);
}

Replicator* Replicator::of(const std::filesystem::path& data_dir) {
  const std::scoped_lock lock(registry().mutex);
  const auto found = registry().by_data_dir.find(data_dir);
  return found == registry().by_data_dir.end() ? nullptr : found->second;
}

void Replicator::replicate(std::function<void()> done) {
  workers_->replicate(std::move(done));
}

void Replicator::replicate_within(Duration longest) {
  const auto shipped = std::make_shared<std::promise<void>>();
  const std::future<void> done = shipped->get_future();
  replicate([shipped] { shipped->set_value(); });
  done.wait_for(longest);
}

void Replicator::watch_access(std::function<void(const Access&)> watcher) {
  workers_->watch_access(std::move(watcher));
}

void Replicator::watch_marks(MarkWatcher watcher) {
  workers_->watch_marks(std::move(watcher));
}

void Replicator::detach_clients() {
  workers_->detach_clients();
}

Replicator::ReaderAccess Replicator::reader_access() const {
  return workers_->reader_access();
}

std::optional<std::string> Replicator::error() const {
  return workers_->error();
}

void check_postgres_url(const std::string& url) {
  postgres::check_url(url);
}

}  // namespace sluice::store
