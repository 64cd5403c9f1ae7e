#include "sluice/store/ledger.hpp"

#include <fmt/format.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <future>
#include <limits>
#include <mutex>
#include <thread>
#include <utility>

#include "access_tables.hpp"
#include "audit_table.hpp"
#include "database_guard.hpp"
#include "frame.hpp"
#include "journal_importer.hpp"
#include "key_marker.hpp"
#include "retention.hpp"
#include "schema.hpp"
#include "sluice/telemetry/log.hpp"

namespace sluice::store {
namespace {

using telemetry::Level;
using telemetry::Line;

constexpr Duration batch_interval = 200ms;
// How often an idle ledger checks that its files are still there.
constexpr Duration idle_check_interval = 2s;

File lock_for_daemon(const DataDir& dir) {
  if (auto journal_lock = dir.try_lock_journal()) return std::move(*journal_lock);
  throw StoreError(
      fmt::format("another Sluice is already running on {}. Stop it, or give this one another data_dir.",
                  dir.path().string()));
}

}  // namespace

// The journal, and the thread that imports it into SQLite.
class Ledger::Writer {
 public:
  explicit Writer(Options options) : options_(std::move(options)), dir_(options_.data_dir) {
    dir_.create();
    {
      const File opening_lock = dir_.lock_for_opening();
      journal_lock_ = lock_for_daemon(dir_);
      refuse_if_keys_are_lost(dir_);
      dir_.create_database();
      importer().recover();
      guard_.emplace(dir_);
    }
    if (options_.retention) retention_.emplace(*options_.retention, options_.calendar, dir_.clock_file());
    if (!options_.postgres.empty()) {
      replicator_.emplace(Replicator::Options{options_.postgres, options_.data_dir, options_.calendar,
                                              [this] { return keep_since(); }});
    }
    journal_.emplace(dir_, importer().next_segment(), options_.backlog_bytes);
    due_ = options_.retention.has_value();
    thread_ = std::thread([this] { run(); });
  }
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() {
    signal([&] { stopping_ = true; });
    thread_.join();
  }

  std::uint64_t append(FrameKind kind, const RequestRecord& request) {
    FrameBuffer buffer;
    const std::string_view frame = encode_frame(kind, request, buffer);
    const auto serial = journal_->append(frame);
    if (!serial && kind == FrameKind::finished) ++lost_;
    if (!due_) signal([&] { due_ = true; });
    return serial.value_or(std::numeric_limits<std::uint64_t>::max());
  }

  void flush_soon() {
    signal([&] { due_ = is_urgent_ = true; });
  }

  bool refresh(std::function<void(Access)> done) {
    bool accepted = false;
    signal([&] {
      accepted = refreshes_.size() < most_waiting_refreshes;
      if (accepted) refreshes_.push_back(std::move(done));
      due_ = is_urgent_ = true;
    });
    return accepted;
  }

  std::optional<std::string> error() const {
    if (auto error = journal_->error()) return error;
    const std::lock_guard lock(mutex_);
    if (working_since_ && Clock::now() - *working_since_ > options_.longest_stall) {
      return fmt::format("the ledger has been waiting for {} for over {}. Check the disk.",
                         dir_.path().string(), format_duration(options_.longest_stall));
    }
    return database_error_;
  }

  // Call it only from a refresh's callback, so that nothing is imported meanwhile.
  std::optional<SpendCount> count_spend(History history) {
    if (error()) return std::nullopt;
    try {
      const Day day = today();
      return SpendCount{day, read_spend(importer().database(), day, history), imported_serial_,
                        read_access(importer().database(), day).grants};
    } catch (const StoreError&) {
      return std::nullopt;
    }
  }

  std::int64_t lost() const { return lost_; }
  Replicator* replicator() { return replicator_ ? &*replicator_ : nullptr; }
  Database connect() const { return open_database(dir_.database()); }

 private:
  void signal(std::invocable auto change) {
    const std::lock_guard lock(mutex_);
    change();
    wake_.notify_one();
  }

  void run() {
    while (wait_for_batch()) work();
    work();
    close();
  }

  // False when it is time to stop.
  bool wait_for_batch() {
    std::unique_lock lock(mutex_);
    working_since_.reset();
    while (!wake_.wait_for(lock, idle_check_interval, [&] { return due_ || stopping_; })) {
      lock.unlock();
      if (!has_all_files()) due_ = true;
      lock.lock();
    }
    wake_.wait_for(lock, batch_interval, [&] { return is_urgent_ || stopping_; });
    // Cleared before the journal's end is read: a record that this batch misses will set it again.
    due_ = is_urgent_ = false;
    working_since_ = Clock::now();
    return !stopping_;
  }

  bool has_all_files() {
    try {
      return !journal_lock_->has_moved() && guard_->is_intact();
    } catch (const std::exception&) {
      return false;
    }
  }

  // Somebody may have deleted the whole directory, with its lock.
  void reclaim_directory() {
    if (!journal_lock_->has_moved()) return;
    dir_.create();
    const File opening_lock = dir_.lock_for_opening();
    journal_lock_ = lock_for_daemon(dir_);
    Line(Level::error, "data_dir was deleted or replaced, so commands may not reach this daemon")
        .add("fix", "restart Sluice once the ledger has been written back");
  }

  void reclaim_database() {
    if (guard_->is_intact()) return;
    importer_.reset();
    // A large ledger takes a while to copy, and is failing meanwhile.
    if (!error()) set_database_error(dir_.database().string() + " was lost, and is being written back");
    guard_->write_back();
  }

  void work() {
    // A refresh that is requested after this point may be for records that this batch misses, so it waits for
    // the next batch.
    const std::size_t asked = waiting_refreshes();
    std::optional<Access> access;
    std::optional<std::string> failure;
    const auto step = [&](std::invocable auto action) {
      try {
        action();
        return true;
      } catch (const std::exception& error) {
        importer_.reset();
        if (!failure) failure = error.what();
        return false;
      }
    };
    journal_->retry_backlog();
    const bool has_directory = step([&] { reclaim_directory(); });
    if (has_directory && step([&] { journal_->write_back_if_moved(); }))
      step([&] { journal_->rotate_if_due(); });
    if (has_directory && step([&] { reclaim_database(); })) {
      step([&] { import_journal(); });
      if (asked > 0) step([&] { access = read_access(importer().database(), today()); });
      if (!failure) step([&] { expire_rows(); });
      if (!failure) step([&] { group_old_rows(); });
    }

    set_database_error(std::move(failure));
    const auto current_error = error();
    log_changes(current_error);
    if (current_error) due_ = true;
    if (!access) return;
    for (std::size_t i = 0; i < asked; ++i) {
      const auto done = next_refresh();
      done(*access);
    }
  }

  JournalImporter& importer() { return importer_ ? *importer_ : importer_.emplace(dir_); }
  Day today() const { return options_.calendar.day_of(WallClock::now()); }

  std::optional<Day> keep_since() { return retention_ ? retention_->keep_since() : std::nullopt; }

  void import_journal() {
    const JournalPosition end = journal_->end();
    importer().import_up_to(end);
    if (std::exchange(imported_serial_, end.serial) != end.serial && replicator_) replicator_->replicate();
  }

  void group_old_rows() {
    if (group_some_rows(importer().database())) due_ = true;
  }

  void expire_rows() {
    const KeepRows keep = replicator_ ? KeepRows::unshipped : KeepRows::none;
    const auto first_day = keep_since();
    if (first_day && expire_some_rows(importer().database(), *first_day, keep)) due_ = true;
  }

  std::size_t waiting_refreshes() const {
    const std::lock_guard lock(mutex_);
    return refreshes_.size();
  }

  std::function<void(Access)> next_refresh() {
    const std::lock_guard lock(mutex_);
    auto done = std::move(refreshes_.front());
    refreshes_.pop_front();
    return done;
  }

  void set_database_error(std::optional<std::string> failure) {
    const std::lock_guard lock(mutex_);
    database_error_ = std::move(failure);
  }

  void log_changes(const std::optional<std::string>& error) {
    if (error && !logged_error_) {
      Line(Level::error, "the ledger cannot store records, and will keep trying").add("cause", *error);
    }
    if (lost_ > lost_before_error_ && !logged_loss_) {
      Line(Level::error, "the ledger has no more room for records in memory, and is losing them")
          .add("backlog_bytes", to_integer(options_.backlog_bytes));
      logged_loss_ = true;
    }
    if (!error && (logged_error_ || logged_loss_)) {
      const std::int64_t lost = lost_;
      Line(Level::info, "the ledger is storing records again").add("lost", lost - lost_before_error_);
      lost_before_error_ = lost;
      logged_loss_ = false;
    }
    logged_error_ = error.has_value();
  }

  void close() {
    if (const auto error = journal_->error()) {
      Line(Level::error, "records that were waiting in memory are lost").add("cause", *error);
    }
    try {
      reclaim_directory();
      reclaim_database();
      importer().recover();
    } catch (const std::exception& error) {
      Line(Level::error, "the journal is left for the next start").add("cause", error.what());
    }
  }

  const Options options_;
  const DataDir dir_;
  std::optional<File> journal_lock_;
  std::optional<Retention> retention_;
  std::optional<Replicator> replicator_;
  std::optional<Journal> journal_;  // present once constructed
  std::atomic<std::int64_t> lost_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable wake_;
  // Read without the lock, so that only a batch's first record takes the lock.
  std::atomic<bool> due_ = false;
  bool is_urgent_ = false;
  bool stopping_ = false;
  std::deque<std::function<void(Access)>> refreshes_;
  std::optional<std::string> database_error_;
  std::optional<TimePoint> working_since_;

  // Only the thread uses these.
  std::optional<DatabaseGuard> guard_;  // present once constructed
  std::optional<JournalImporter> importer_;
  std::uint64_t imported_serial_ = 0;
  bool logged_error_ = false;
  bool logged_loss_ = false;
  std::int64_t lost_before_error_ = 0;

  std::thread thread_;
};

Ledger::Ledger(Options options) : writer_(std::make_unique<Writer>(std::move(options))) {}

Ledger::~Ledger() = default;

void Ledger::record_in_flight(const RequestRecord& request) {
  writer_->append(FrameKind::in_flight, request);
}

std::uint64_t Ledger::record(const RequestRecord& request) {
  return writer_->append(FrameKind::finished, request);
}

void Ledger::flush_soon() {
  writer_->flush_soon();
}

std::optional<std::string> Ledger::error() const {
  return writer_->error();
}

std::int64_t Ledger::lost_records() const {
  return writer_->lost();
}

bool Ledger::refresh(std::function<void(Access)> done) {
  return writer_->refresh(std::move(done));
}

std::optional<SpendCount> Ledger::count_spend(History history, Duration longest_wait) {
  const auto count = std::make_shared<std::promise<std::optional<SpendCount>>>();
  auto future = count->get_future();
  const bool accepted = refresh([count, history, &writer = *writer_](const Access& /*access*/) {
    count->set_value(writer.count_spend(history));
  });
  return accepted && future.wait_for(longest_wait) == std::future_status::ready ? future.get() : std::nullopt;
}

Replicator* Ledger::replicator() const {
  return writer_->replicator();
}

Access Ledger::access(Day today) const {
  Database database = writer_->connect();
  return read_access(database, today);
}

std::vector<Spend> Ledger::spend(Day today, History history) const {
  Database database = writer_->connect();
  return read_spend(database, today, history);
}

std::vector<Mark> Ledger::marks() const {
  Database database = writer_->connect();
  std::int64_t serial = 0;
  return read_marks(database, serial);
}

void Ledger::add_to_audit(const AuditEntry& entry) {
  Database database = writer_->connect();
  add_audit_entry(database, entry.author, entry.action, entry.target, entry.detail);
}

}  // namespace sluice::store
