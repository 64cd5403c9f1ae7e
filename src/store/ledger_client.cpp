#include "sluice/store/ledger_client.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "ledger/access_tables.hpp"
#include "ledger/audit_table.hpp"
#include "ledger/journal_importer.hpp"
#include "ledger/key_marker.hpp"
#include "ledger/key_table.hpp"
#include "ledger/people_table.hpp"
#include "ledger/rows.hpp"
#include "ledger/schema.hpp"
#include "query/conversation_query.hpp"
#include "query/report_query.hpp"
#include "query/search_query.hpp"
#include "replication/reconcile.hpp"
#include "replication/schema.hpp"
#include "sluice/core/text.hpp"
#include "sluice/store/replicator.hpp"

namespace sluice::store {
namespace {

// How long PostgreSQL may take over one step of a query.
constexpr Duration command_timeout = 120s;
constexpr Duration daemon_timeout = 30s;
constexpr Duration longest_wait_for_shipping = 100ms;

Database open_ledger(const DataDir& dir, LedgerClient::Intent intent, bool& has_daemon) {
  has_daemon = intent == LedgerClient::Intent::daemon;
  if (has_daemon) return open_database(dir.database());
  if (intent == LedgerClient::Intent::read && !dir.has_database() && !FileId::at(dir.key_marker()))
    return open_database(in_memory);
  dir.create();
  const File opening_lock = dir.lock_for_opening();
  const auto journal_lock = dir.try_lock_journal();
  if (!journal_lock && !holds_a_ledger(dir.database())) {
    throw StoreError(
        dir.database().string() +
        " is gone or empty. The running Sluice writes a deleted one back within seconds. If this lasts, "
        "its log says how to restore a backup.");
  }
  refuse_if_keys_are_lost(dir);
  dir.create_database();
  // An older daemon could not store rows in a database that was migrated while it ran.
  if (!journal_lock && needs_migration(dir.database())) {
    throw StoreError("an older Sluice is running on " + dir.path().string() +
                     ". Restart it, so that it upgrades its ledger.");
  }
  Database database = open_database(dir.database());
  if (journal_lock) JournalImporter(dir).recover();
  has_daemon = !journal_lock;
  return database;
}

// The user may have no access to the directory, and needs none to work on the cluster.
bool has_usable_ledger(const DataDir& dir) {
  return ::faccessat(AT_FDCWD, dir.database().c_str(), W_OK, AT_EACCESS) == 0;
}

}  // namespace

struct LedgerClient::State {
  State(const std::filesystem::path& data_dir, Calendar zone, Intent intent, const std::string& postgres)
      : owner(intent == Intent::daemon ? nullptr : std::make_unique<ActingAsOwner>(data_dir)),
        dir(data_dir),
        calendar(std::move(zone)),
        replicator(intent == Intent::daemon ? Replicator::of(data_dir) : nullptr) {
    if (postgres.empty() || (intent != Intent::read && has_usable_ledger(dir)))
      local = open_ledger(dir, intent, has_daemon);
    if (!postgres.empty()) {
      shared = open_shared_database(std::make_shared<postgres::Connection>(postgres, command_timeout),
                                    intent == Intent::read ? SharedAccess::read : SharedAccess::write);
    } else if (intent == Intent::read) {
      database().execute("PRAGMA query_only = ON");
    }
    reconcile();
  }

  Database& database() {
    // A daemon keeps its client, and may have written the ledger back to a new file since.
    if (has_daemon && local && local->has_moved()) local = open_database(dir.database());
    if (replicator != nullptr && (!shared || stop.stop_requested())) {
      const Replicator::ReaderAccess access = replicator->reader_access();
      shared = open_shared_database(
          std::make_shared<postgres::Connection>(access.url, daemon_timeout, access.stop));
      stop = access.stop;
    }
    return shared ? *shared : *local;
  }

  // Ships the daemon's latest rows first, so that its query includes them.
  Database& database_with_own_rows() {
    if (replicator != nullptr) replicator->replicate_within(longest_wait_for_shipping);
    return database();
  }

  auto read_cluster_or_node(const auto& read) {
    try {
      return read(database());
    } catch (const PostgresUnavailable&) {
      if (replicator == nullptr) throw;
      shared.reset();
      return read(*local);
    }
  }

  // The connection of a command that reads may not write, so this opens another.
  void group_without_daemon() {
    if (has_daemon || shared || last_ungrouped_row(*local) == 0) return;
    for (Database writable = open_database(dir.database()); group_some_rows(writable);) {
    }
  }

  void reconcile() {
    if (!local) return;
    if (shared) {
      for (std::string& warning : reconcile_access(*local, *shared)) warnings.push_back(std::move(warning));
      ship_audit(*local, *shared);
    }
    mark_issued_keys(dir, *local);
  }

  void change(const std::function<void(Database&)>& write) {
    Database& target = database();
    Transaction transaction(target, Transaction::Kind::write);
    write(target);
    transaction.commit();
    share_change();
  }

  // The change is already made, so an error here is only a warning. Throwing would lose a new key's secret.
  void share_change() {
    try {
      reconcile();
    } catch (const StoreError& error) {
      if (replicator == nullptr)
        warnings.push_back(std::string("the cluster has the change, but this node may not yet: ") +
                           error.what());
    }
  }

  std::unique_ptr<ActingAsOwner> owner;  // first, so that it outlives the database's files
  DataDir dir;
  Calendar calendar;
  Replicator* replicator;
  bool has_daemon = false;
  std::optional<Database> local;
  std::optional<Database> shared;
  std::stop_token stop;               // of a daemon's `shared`
  std::vector<std::string> warnings;  // at most one for each of the node's keys, and each command
};

LedgerClient::LedgerClient(const std::filesystem::path& data_dir, Calendar calendar, Intent intent,
                           const std::string& postgres)
    : state_(std::make_unique<State>(data_dir, std::move(calendar), intent, postgres)) {}

LedgerClient::~LedgerClient() = default;

bool LedgerClient::daemon_is_running() const {
  return state_->has_daemon;
}

const std::vector<std::string>& LedgerClient::warnings() const {
  return state_->warnings;
}

std::optional<std::string> LedgerClient::cluster_error() const {
  return state_->replicator != nullptr ? state_->replicator->error() : std::nullopt;
}

std::string LedgerClient::create_key(const KeyTerms& terms, const Author& author) {
  const auto spent_before = terms.limits.has_budget()
                                ? spent_under_name(state_->database_with_own_rows(), terms.name)
                                : std::nullopt;
  std::string secret;
  state_->change([&](Database& database) { secret = insert_key(database, terms, spent_before, author); });
  return secret;
}

std::string LedgerClient::rotate_key(std::string_view name, Duration grace, const Author& author) {
  std::string secret;
  state_->change([&](Database& database) { secret = store::rotate_key(database, name, grace, author); });
  return secret;
}

void LedgerClient::revoke_key(std::string_view name, const Author& author) {
  state_->change([&](Database& database) { store::revoke_key(database, name, author); });
}

std::vector<std::string> LedgerClient::revoke_user(const std::string& user, const Author& author) {
  std::vector<std::string> names;
  state_->change([&](Database& database) {
    names = revoke_keys_of(database, user, author);
    bar_person(database, user, author);
  });
  return names;
}

void LedgerClient::allow_user(const std::string& user, const Author& author) {
  state_->change([&](Database& database) {
    if (!allow_person(database, user, author))
      throw Refusal("nobody named '" + printable(user, Caller::longest_name) +
                    "' is barred or has signed in.");
  });
}

Person LedgerClient::sign_in(const SignIn& account) {
  Person person;
  state_->change([&](Database& database) { person = store::sign_in(database, account); });
  return person;
}

void LedgerClient::sign_out(const std::string& user, WallTime now) {
  state_->change([&](Database& database) { store::sign_out(database, user, now); });
}

void LedgerClient::grant(const Grant& grant, const Author& author) {
  state_->change([&](Database& database) {
    store_grant(database, {grant, author.time});
    add_audit_entry(database, author, audit_action::grant, grant.scope, grant.amount.display());
  });
}

void LedgerClient::add_to_audit(const AuditEntry& entry) {
  add_audit_entry(state_->database(), entry.author, entry.action, entry.target, entry.detail);
}

std::vector<IssuedKey> LedgerClient::keys() {
  return read_keys(state_->database());
}

std::map<std::string, WallTime> LedgerClient::key_uses() {
  return read_key_uses(state_->database_with_own_rows());
}

void LedgerClient::each_audit_entry(WallTime since, std::size_t most,
                                    const std::function<void(const AuditEntry&)>& visit) {
  Database& database = state_->database();
  if (state_->local && state_->shared) ship_audit(*state_->local, database);
  read_audit(database, since, most, visit);
}

std::vector<TimedGrant> LedgerClient::grants(Day since, Day until) {
  return read_grants(state_->database(), since, until);
}

Access LedgerClient::access(Day today) {
  return read_access(state_->database(), today);
}

std::vector<Spend> LedgerClient::spend(Day today, History history) {
  return read_spend(state_->database(), today, history);
}

std::vector<Spend> LedgerClient::spend_before(Day day, History history) {
  return read_spend(state_->database(), day, history, day);
}

ReportSummary LedgerClient::report(const ReportQuery& query,
                                   const std::function<void(const ReportRow&)>& visit) {
  return run_report(state_->database_with_own_rows(), state_->calendar, query, Merging::by_keys, visit);
}

ReportSummary LedgerClient::report_unmerged(const ReportQuery& query,
                                            const std::function<void(const ReportRow&)>& visit) {
  return run_report(state_->database_with_own_rows(), state_->calendar, query, Merging::none, visit);
}

SearchResult LedgerClient::search(const Search& search) {
  return search_requests(state_->database_with_own_rows(), search);
}

std::vector<FlaggedLoop> LedgerClient::loops(Day since, Day until, std::size_t most,
                                             const std::optional<std::string>& user, Arrivals arrivals) {
  return read_loops(state_->database(), since, until, most, user, arrivals);
}

void LedgerClient::each_conversation(const ConversationQuery& query,
                                     const std::function<void(const Conversation&)>& visit) {
  state_->group_without_daemon();
  read_conversations(state_->database_with_own_rows(), query, visit);
}

ConversationRequests LedgerClient::requests_of(const Conversation& conversation,
                                               const RequestWindow& window) {
  return read_requests_of(state_->database(), conversation, window);
}

bool LedgerClient::has_ungrouped_requests() {
  return last_ungrouped_row(state_->database()) > 0;
}

RecentUsage LedgerClient::usage_since(WallTime since) {
  return state_->read_cluster_or_node([&](Database& database) { return read_recent_use(database, since); });
}

bool LedgerClient::has_traffic() {
  return state_->read_cluster_or_node(has_any_totals);
}

void LedgerClient::each_request(Day since, Day until,
                                const std::function<void(const RequestRecord&)>& visit) {
  read_requests(state_->database(), since, until, visit);
}

void LedgerClient::each_arrival(Day since, Day until,
                                const std::function<void(const RequestRecord&)>& visit) {
  read_arrivals(state_->database(), since, until, visit);
}

std::int64_t LedgerClient::count_requests(Day since, Day until) {
  return count_rows(state_->database(), since, until);
}

std::optional<Day> LedgerClient::detail_since() {
  return first_whole_day(state_->database());
}

}  // namespace sluice::store
