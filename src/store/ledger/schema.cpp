#include "schema.hpp"

#include <fmt/format.h>

#include <array>
#include <filesystem>

#include "../sql/sqlite.hpp"
#include "sluice/store/error.hpp"

namespace sluice::store {
namespace {

// A commit is flushed to the disk, so the journal behind it may be deleted. The cache is 512 KiB.
constexpr const char* settings = R"(
  PRAGMA journal_mode = WAL;
  PRAGMA synchronous = FULL;
  PRAGMA cache_size = -512;
  PRAGMA journal_size_limit = 16777216;
)";

// Money is in nano-dollars, times and durations in nanoseconds, days since 1970 in the configured zone.
// The columns of a request and of an attempt are in the order of fields.hpp.
constexpr const char* first_schema = R"(
  CREATE TABLE requests (
    seq INTEGER PRIMARY KEY,
    attempts INTEGER, any_estimated INTEGER, any_unpriced INTEGER,
    id TEXT, arrived INTEGER, ended_day INTEGER,
    key TEXT, user TEXT, workspace TEXT, workspace_inferred INTEGER, persona TEXT, task TEXT, agent TEXT,
    dialect TEXT, asked_model TEXT, route TEXT, streamed INTEGER, status INTEGER, outcome TEXT, finish TEXT,
    waited INTEGER, first_output INTEGER, took INTEGER,
    -- The last attempt. A refused request has an empty one.
    day INTEGER, model TEXT, provider TEXT, attempt_outcome TEXT, attempt_waited INTEGER, attempt_took INTEGER,
    input INTEGER, cached INTEGER, cache_write INTEGER, cache_write_long INTEGER,
    output INTEGER, reasoning INTEGER, estimated INTEGER,
    input_rate INTEGER, cached_rate INTEGER, cache_write_rate INTEGER, cache_write_long_rate INTEGER,
    output_rate INTEGER, cost INTEGER);

  CREATE TABLE earlier_attempts (
    seq INTEGER, number INTEGER,
    day INTEGER, model TEXT, provider TEXT, attempt_outcome TEXT, attempt_waited INTEGER, attempt_took INTEGER,
    input INTEGER, cached INTEGER, cache_write INTEGER, cache_write_long INTEGER,
    output INTEGER, reasoning INTEGER, estimated INTEGER,
    input_rate INTEGER, cached_rate INTEGER, cache_write_rate INTEGER, cache_write_long_rate INTEGER,
    output_rate INTEGER, cost INTEGER,
    PRIMARY KEY (seq, number)) WITHOUT ROWID;

  -- Where each day's rows lie. It does the work of an index, without a second insert for every request.
  CREATE TABLE days (day INTEGER PRIMARY KEY, first_seq INTEGER, last_seq INTEGER);

  CREATE TABLE daily_totals (
    day INTEGER, model TEXT, provider TEXT, route TEXT, persona TEXT, task TEXT,
    workspace TEXT, workspace_inferred INTEGER, user TEXT, key TEXT,
    requests INTEGER, failed INTEGER, estimated_requests INTEGER, unpriced_requests INTEGER,
    input INTEGER, fresh INTEGER, cached INTEGER, cache_write INTEGER, cache_write_long INTEGER,
    output INTEGER, reasoning INTEGER, estimated_tokens INTEGER, unpriced_tokens INTEGER, cost INTEGER,
    PRIMARY KEY (day, user, workspace, workspace_inferred, key, model, provider, route, persona, task))
    WITHOUT ROWID;

  -- The latest journal record of each unfinished request.
  CREATE TABLE in_flight (id TEXT PRIMARY KEY, payload BLOB) WITHOUT ROWID;

  -- How far the journal is imported, and the first day that still has all of its rows.
  CREATE TABLE progress (journal_segment INTEGER, journal_offset INTEGER, rows_since INTEGER);
  INSERT INTO progress VALUES (0, 0, NULL);

  CREATE TABLE issued_keys (
    name TEXT, user TEXT, workspace TEXT, models TEXT, scopes TEXT,
    digest BLOB, created INTEGER, revoked INTEGER);
  CREATE UNIQUE INDEX live_key_names ON issued_keys (name) WHERE revoked IS NULL;

  CREATE TABLE grants (scope TEXT, amount INTEGER, day INTEGER);
)";

// Adding a column rewrites no row. Only the daily totals are copied, since their key grows.
constexpr const char* second_schema = R"(
  ALTER TABLE requests ADD operation TEXT DEFAULT '';
  ALTER TABLE requests ADD estimated_input INTEGER DEFAULT 0;
  ALTER TABLE requests ADD output_cap INTEGER;
  ALTER TABLE requests ADD answers INTEGER DEFAULT 1;
  ALTER TABLE requests ADD failover_chain TEXT DEFAULT '';
  ALTER TABLE requests ADD provider_route TEXT DEFAULT '';
  ALTER TABLE requests ADD low_priority INTEGER DEFAULT 0;
  ALTER TABLE requests ADD cache_miss TEXT DEFAULT '';
  ALTER TABLE requests ADD missed_tokens INTEGER DEFAULT 0;
  ALTER TABLE requests ADD miss_cost INTEGER DEFAULT 0;
  ALTER TABLE requests ADD loop_repeats INTEGER DEFAULT 0;
  ALTER TABLE requests ADD started INTEGER DEFAULT 0;
  ALTER TABLE requests ADD hedge INTEGER DEFAULT 0;
  ALTER TABLE earlier_attempts ADD started INTEGER DEFAULT 0;
  ALTER TABLE earlier_attempts ADD hedge INTEGER DEFAULT 0;
  CREATE INDEX flagged_requests ON requests (day) WHERE loop_repeats > 0;

  ALTER TABLE issued_keys ADD tools TEXT DEFAULT '';
  ALTER TABLE grants ADD made INTEGER;

  ALTER TABLE daily_totals RENAME TO former_totals;
  CREATE TABLE daily_totals (
    day INTEGER, model TEXT, provider TEXT, route TEXT, persona TEXT, task TEXT,
    workspace TEXT, workspace_inferred INTEGER, user TEXT, key TEXT,
    requests INTEGER, failed INTEGER, estimated_requests INTEGER, unpriced_requests INTEGER,
    input INTEGER, fresh INTEGER, cached INTEGER, cache_write INTEGER, cache_write_long INTEGER,
    output INTEGER, reasoning INTEGER, estimated_tokens INTEGER, unpriced_tokens INTEGER, cost INTEGER,
    cache_miss TEXT, missed_tokens INTEGER, miss_cost INTEGER,
    PRIMARY KEY (day, user, workspace, workspace_inferred, key, model, provider, route, persona, task,
                 cache_miss))
    WITHOUT ROWID;
  INSERT INTO daily_totals SELECT *, '', 0, 0 FROM former_totals;
  DROP TABLE former_totals;
)";

// For a cluster: the ledger's name, and the last row that PostgreSQL is known to have.
constexpr const char* third_schema = R"(
  CREATE TABLE IF NOT EXISTS node (id TEXT);
  CREATE TABLE shipped (seq INTEGER, receipt_time INTEGER, receipt_hash INTEGER);
  INSERT INTO shipped VALUES (0, 0, 0);
)";

// For teams, keys' terms, people, the audit log and restrictions.
constexpr const char* fourth_schema = R"(
  ALTER TABLE requests ADD team TEXT DEFAULT '';
  ALTER TABLE requests ADD repository TEXT DEFAULT '';
  ALTER TABLE requests ADD restrictions TEXT DEFAULT '';
  ALTER TABLE requests ADD secrets TEXT DEFAULT '';
  ALTER TABLE requests ADD marks TEXT DEFAULT '';

  ALTER TABLE daily_totals RENAME TO former_totals;
  CREATE TABLE daily_totals (
    day INTEGER, model TEXT, provider TEXT, route TEXT, persona TEXT, task TEXT,
    workspace TEXT, workspace_inferred INTEGER, user TEXT, key TEXT,
    requests INTEGER, failed INTEGER, estimated_requests INTEGER, unpriced_requests INTEGER,
    input INTEGER, fresh INTEGER, cached INTEGER, cache_write INTEGER, cache_write_long INTEGER,
    output INTEGER, reasoning INTEGER, estimated_tokens INTEGER, unpriced_tokens INTEGER, cost INTEGER,
    cache_miss TEXT, missed_tokens INTEGER, miss_cost INTEGER, team TEXT, repository TEXT,
    PRIMARY KEY (day, user, workspace, workspace_inferred, key, model, provider, route, persona, task,
                 cache_miss, team, repository))
    WITHOUT ROWID;
  INSERT INTO daily_totals SELECT *, '', '' FROM former_totals;
  DROP TABLE former_totals;

  ALTER TABLE issued_keys ADD team TEXT DEFAULT '';
  ALTER TABLE issued_keys ADD expires INTEGER;
  ALTER TABLE issued_keys ADD daily_usd INTEGER;
  ALTER TABLE issued_keys ADD weekly_usd INTEGER;
  ALTER TABLE issued_keys ADD monthly_usd INTEGER;
  ALTER TABLE issued_keys ADD total_usd INTEGER;
  ALTER TABLE issued_keys ADD grace_until INTEGER;
  ALTER TABLE issued_keys ADD spent_before INTEGER;

  -- A use from before this table counts as the start of its day, in UTC.
  CREATE TABLE key_uses (key TEXT PRIMARY KEY, last_used INTEGER) WITHOUT ROWID;
  INSERT INTO key_uses
    SELECT key, max(day) * 86400000000000 FROM daily_totals WHERE key != '' GROUP BY key;

  CREATE TABLE people (
    user TEXT PRIMARY KEY, subject TEXT, salt TEXT,
    bound INTEGER, signed_out INTEGER, barred INTEGER, allowed INTEGER,
    signed_in INTEGER, teams TEXT) WITHOUT ROWID;

  CREATE TABLE audit (
    id TEXT PRIMARY KEY, time INTEGER, actor TEXT, action TEXT, target TEXT, detail TEXT, shipped INTEGER);
  CREATE INDEX audit_by_time ON audit (time);
  CREATE INDEX unshipped_audit ON audit (time) WHERE NOT shipped;

  CREATE TABLE marks (hash INTEGER PRIMARY KEY, user TEXT, day INTEGER, serial INTEGER);
  CREATE INDEX marks_by_serial ON marks (serial);
  CREATE INDEX marks_by_user ON marks (user, serial);

  -- A node of a cluster compares its keys and people with the cluster's when this has changed.
  ALTER TABLE progress ADD access_changes INTEGER DEFAULT 0;
  CREATE TRIGGER key_added AFTER INSERT ON issued_keys
    BEGIN UPDATE progress SET access_changes = access_changes + 1; END;
  CREATE TRIGGER key_changed AFTER UPDATE ON issued_keys
    BEGIN UPDATE progress SET access_changes = access_changes + 1; END;
  CREATE TRIGGER grant_added AFTER INSERT ON grants
    BEGIN UPDATE progress SET access_changes = access_changes + 1; END;
  CREATE TRIGGER person_added AFTER INSERT ON people
    BEGIN UPDATE progress SET access_changes = access_changes + 1; END;
  CREATE TRIGGER person_changed AFTER UPDATE ON people
    BEGIN UPDATE progress SET access_changes = access_changes + 1; END;
)";

// For stages, keep_warm and what they saved.
constexpr const char* fifth_schema = R"(
  ALTER TABLE requests ADD parent TEXT DEFAULT '';
  ALTER TABLE requests ADD after_pause INTEGER DEFAULT 0;
  ALTER TABLE requests ADD stage TEXT DEFAULT '';
  ALTER TABLE requests ADD thread INTEGER DEFAULT 0;
  ALTER TABLE requests ADD prefix INTEGER DEFAULT 0;
  ALTER TABLE requests ADD prefix_tokens INTEGER DEFAULT 0;
  ALTER TABLE requests ADD blocks INTEGER DEFAULT 0;
  ALTER TABLE requests ADD turn_flags INTEGER DEFAULT 0;
  ALTER TABLE requests ADD saved_by_marks INTEGER DEFAULT 0;
  ALTER TABLE requests ADD saved_by_routing INTEGER DEFAULT 0;
  ALTER TABLE requests ADD saved_by_warming INTEGER DEFAULT 0;
  ALTER TABLE requests ADD warming_cost INTEGER DEFAULT 0;

  ALTER TABLE daily_totals ADD paused_misses INTEGER DEFAULT 0;
  ALTER TABLE daily_totals ADD paused_tokens INTEGER DEFAULT 0;
  ALTER TABLE daily_totals ADD paused_cost INTEGER DEFAULT 0;
  ALTER TABLE daily_totals ADD saved_by_marks INTEGER DEFAULT 0;
  ALTER TABLE daily_totals ADD saved_by_routing INTEGER DEFAULT 0;
  ALTER TABLE daily_totals ADD saved_by_warming INTEGER DEFAULT 0;
  ALTER TABLE daily_totals ADD warming_cost INTEGER DEFAULT 0;
)";

// For conversations: each request's reasons and context, and two tables that are derived from the rows.
constexpr const char* sixth_schema = R"(
  ALTER TABLE requests ADD chain TEXT DEFAULT '';
  ALTER TABLE requests ADD passed_over TEXT DEFAULT '';
  ALTER TABLE requests ADD waited_for TEXT DEFAULT '';
  ALTER TABLE requests ADD refusal TEXT DEFAULT '';
  ALTER TABLE requests ADD retry_after INTEGER;
  ALTER TABLE requests ADD system_size INTEGER DEFAULT 0;
  ALTER TABLE requests ADD tools_size INTEGER DEFAULT 0;
  ALTER TABLE requests ADD user_size INTEGER DEFAULT 0;
  ALTER TABLE requests ADD assistant_size INTEGER DEFAULT 0;
  ALTER TABLE requests ADD results_size INTEGER DEFAULT 0;
  ALTER TABLE requests ADD attachments_size INTEGER DEFAULT 0;
  ALTER TABLE requests ADD has_unseen INTEGER DEFAULT 0;
  ALTER TABLE requests ADD called_tools TEXT DEFAULT '';
  ALTER TABLE requests ADD offered_tools TEXT DEFAULT '';
  ALTER TABLE requests ADD error TEXT DEFAULT '';
  ALTER TABLE earlier_attempts ADD error TEXT DEFAULT '';

  CREATE TABLE conversations (
    id TEXT, user TEXT, key TEXT, team TEXT, workspace TEXT, persona TEXT, naming_rank INTEGER, named INTEGER,
    started INTEGER, ended INTEGER, day INTEGER,
    requests INTEGER, turns INTEGER, failed INTEGER, unpriced INTEGER, largest_input INTEGER, cost INTEGER,
    UNIQUE (id, user));
  CREATE INDEX conversations_by_end ON conversations (ended);

  -- When a conversation was active, and where those rows lie. It does the work of an index on the requests.
  CREATE TABLE conversation_hours (
    id TEXT, user TEXT, hour INTEGER, route TEXT, day INTEGER,
    first_arrived INTEGER, last_arrived INTEGER, first_seq INTEGER, last_seq INTEGER,
    PRIMARY KEY (id, user, hour, route)) WITHOUT ROWID;

  ALTER TABLE progress ADD ungrouped_up_to INTEGER DEFAULT 0;
  UPDATE progress SET ungrouped_up_to = (SELECT coalesce(max(seq), 0) FROM requests);
)";

// A database of version N has had the first N of these. Add to the end; never change one that was released.
constexpr std::array migrations{first_schema,  second_schema, third_schema,
                                fourth_schema, fifth_schema,  sixth_schema};

std::size_t version_of(Database& database, std::string_view path) {
  const auto version = value_of<std::size_t>(database, "PRAGMA user_version");
  if (version > migrations.size()) {
    throw StoreError(fmt::format(
        "{} was written by a newer Sluice: its schema is version {}, and this one knows up to {}. "
        "Upgrade Sluice, or set another data_dir.",
        path, version, migrations.size()));
  }
  return version;
}

void migrate(Database& database, std::string_view path) {
  Transaction transaction(database, Transaction::Kind::write);
  for (std::size_t step = version_of(database, path); step < migrations.size(); ++step) {
    database.execute(migrations.at(step));
  }
  database.execute(fmt::format("PRAGMA user_version = {}", migrations.size()).c_str());
  transaction.commit();
}

}  // namespace

bool holds_a_ledger(const std::string& path) {
  // SQLite would delete the write-ahead log of an empty file.
  std::error_code missing;
  if (std::filesystem::file_size(path, missing) == 0 || missing) return false;
  Database database = open_sqlite(path);
  return version_of(database, path) > 0;
}

bool needs_migration(const std::string& path) {
  Database database = open_sqlite(path);
  return version_of(database, path) < migrations.size();
}

Database open_database(const std::string& path) {
  Database database = open_sqlite(path);
  const bool outdated = version_of(database, path) < migrations.size();
  database.execute(settings);
  if (outdated) migrate(database, path);
  return database;
}

}  // namespace sluice::store
