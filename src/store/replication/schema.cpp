#include "schema.hpp"

#include <fmt/format.h>

#include <array>

#include "../sql/postgres/driver.hpp"

namespace sluice::store {
namespace {

// JIT is off, because compiling a query takes longer than running it. A query whose client has gone must be
// stopped. No timeout applies between the statements of a pipeline, so only TCP can detect that a node has
// vanished there while holding the writers' lock, and by default TCP takes two hours.
constexpr std::string_view settings = R"(
  SELECT set_config(name, value, true) FROM (VALUES
    ('search_path', 'sluice'), ('jit', 'off'), ('statement_timeout', '{}'), ('tcp_user_timeout', '20000'),
    ('tcp_keepalives_idle', '10'), ('tcp_keepalives_interval', '5'), ('tcp_keepalives_count', '2'){})
    AS setting (name, value))";
constexpr std::string_view read_only_setting = ", ('transaction_read_only', 'on')";

// The tables that a node also has use the columns and units of ../ledger/schema.cpp.
constexpr const char* first_schema = R"(
  -- Sorts and compares as SQLite does, whatever the server's locale.
  CREATE DOMAIN label AS text COLLATE "C";

  CREATE TABLE requests (
    seq bigint PRIMARY KEY,
    attempts bigint, any_estimated boolean, any_unpriced boolean,
    id label, arrived bigint, ended_day bigint,
    key label, "user" label, workspace label, workspace_inferred boolean,
    persona label, task label, agent label,
    dialect label, asked_model label, route label, streamed boolean, status bigint, outcome label, finish label,
    waited bigint, first_output bigint, took bigint,
    day bigint, model label, provider label, attempt_outcome label, attempt_waited bigint, attempt_took bigint,
    input bigint, cached bigint, cache_write bigint, cache_write_long bigint,
    output bigint, reasoning bigint, estimated boolean,
    input_rate bigint, cached_rate bigint, cache_write_rate bigint, cache_write_long_rate bigint,
    output_rate bigint, cost bigint,
    operation label, estimated_input bigint, output_cap bigint, answers bigint,
    failover_chain label, provider_route label, low_priority boolean,
    cache_miss label, missed_tokens bigint, miss_cost bigint, loop_repeats bigint,
    started bigint, hedge boolean);
  CREATE INDEX flagged_requests ON requests (day) WHERE loop_repeats > 0;

  CREATE TABLE earlier_attempts (
    seq bigint, number bigint,
    day bigint, model label, provider label, attempt_outcome label, attempt_waited bigint, attempt_took bigint,
    input bigint, cached bigint, cache_write bigint, cache_write_long bigint,
    output bigint, reasoning bigint, estimated boolean,
    input_rate bigint, cached_rate bigint, cache_write_rate bigint, cache_write_long_rate bigint,
    output_rate bigint, cost bigint, started bigint, hedge boolean,
    PRIMARY KEY (seq, number));

  CREATE TABLE days (day bigint PRIMARY KEY, first_seq bigint, last_seq bigint);

  -- Money is numeric, so that no sum can overflow and hold up the rows behind it.
  CREATE TABLE daily_totals (
    day bigint, model label, provider label, route label, persona label, task label,
    workspace label, workspace_inferred boolean, "user" label, key label,
    requests bigint, failed bigint, estimated_requests bigint, unpriced_requests bigint,
    input bigint, fresh bigint, cached bigint, cache_write bigint, cache_write_long bigint,
    output bigint, reasoning bigint, estimated_tokens bigint, unpriced_tokens bigint, cost numeric,
    cache_miss label, missed_tokens bigint, miss_cost numeric,
    PRIMARY KEY (day, "user", workspace, workspace_inferred, key, model, provider, route, persona, task,
                 cache_miss))
    WITH (fillfactor = 90);

  CREATE TABLE progress (rows_since bigint, access_changes bigint);
  INSERT INTO progress VALUES (NULL, 0);

  CREATE TABLE issued_keys (
    name label NOT NULL, "user" label, workspace label, models label, scopes label,
    digest bytea PRIMARY KEY, created bigint, revoked bigint, tools label,
    rowid bigint GENERATED ALWAYS AS IDENTITY);
  CREATE UNIQUE INDEX live_key_names ON issued_keys (name) WHERE revoked IS NULL;

  CREATE TABLE grants (
    scope label, amount bigint, day bigint, made bigint, rowid bigint GENERATED ALWAYS AS IDENTITY);

  CREATE FUNCTION announce_access_change() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
      UPDATE sluice.progress SET access_changes = access_changes + 1;
      NOTIFY sluice_access;
      RETURN NULL;
    END $$;
  CREATE TRIGGER announce AFTER INSERT OR UPDATE OR DELETE ON issued_keys
    EXECUTE FUNCTION announce_access_change();
  CREATE TRIGGER announce AFTER INSERT OR UPDATE OR DELETE ON grants
    EXECUTE FUNCTION announce_access_change();

  -- One for all that was ever shipped. They outlive their rows, so that nothing can be counted again.
  CREATE TABLE receipts (time bigint, hash bigint, PRIMARY KEY (time, hash));

  -- RowReplicator::NodeRow explains the numbers.
  CREATE TABLE nodes (
    id label PRIMARY KEY, totals_before bigint, totals_up_to_seq bigint, last_seq bigint, last_hash bigint,
    host label, last_shipped timestamptz);

  CREATE FUNCTION priced(
      fresh bigint, cached bigint, writes bigint, long_writes bigint, output bigint,
      input_rate bigint, cached_rate bigint, write_rate bigint, long_write_rate bigint, output_rate bigint)
    RETURNS numeric LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
      SELECT div(greatest(fresh, 0)::numeric * input_rate + cached::numeric * cached_rate
                 + greatest(writes - long_writes, 0)::numeric * write_rate
                 + least(long_writes, writes)::numeric * long_write_rate
                 + output::numeric * output_rate + 500000, 1000000) $$;

  -- For people: dates, seconds and dollars.
  CREATE VIEW daily_spend AS
    SELECT date '1970-01-01' + day::integer AS day, "user" AS user_name, workspace, key, model, provider,
           route, persona, task, requests, failed, input AS input_tokens, cached AS cached_tokens,
           output AS output_tokens, unpriced_tokens, cost * 0.000000001 AS cost_usd
    FROM daily_totals;
  CREATE VIEW request_log AS
    SELECT id, to_timestamp(arrived / 1e9) AS arrived, "user" AS user_name, workspace, key, model, provider,
           route, persona, task, agent, status, outcome, attempts, took * 0.000000001 AS seconds,
           input AS input_tokens, cached AS cached_tokens, output AS output_tokens,
           (cost + (SELECT coalesce(sum(a.cost), 0) FROM earlier_attempts a WHERE a.seq = r.seq))
             * 0.000000001 AS cost_usd
    FROM requests r;
)";

// As the node's fourth. Only the daily totals are read, since their key grows.
constexpr const char* second_schema = R"(
  ALTER TABLE requests
    ADD team text COLLATE "C" DEFAULT '', ADD repository text COLLATE "C" DEFAULT '',
    ADD restrictions text COLLATE "C" DEFAULT '', ADD secrets text COLLATE "C" DEFAULT '',
    ADD marks text COLLATE "C" DEFAULT '';

  ALTER TABLE daily_totals
    ADD team text COLLATE "C" DEFAULT '', ADD repository text COLLATE "C" DEFAULT '',
    DROP CONSTRAINT daily_totals_pkey,
    ADD PRIMARY KEY (day, "user", workspace, workspace_inferred, key, model, provider, route, persona, task,
                     cache_miss, team, repository);

  ALTER TABLE issued_keys
    ADD team label DEFAULT '', ADD expires bigint, ADD daily_usd bigint, ADD weekly_usd bigint,
    ADD monthly_usd bigint, ADD total_usd bigint, ADD grace_until bigint, ADD spent_before bigint;

  CREATE TABLE key_uses (key label PRIMARY KEY, last_used bigint);
  INSERT INTO key_uses
    SELECT key, max(day) * 86400000000000 FROM daily_totals WHERE key != '' GROUP BY key;

  CREATE TABLE people (
    "user" label PRIMARY KEY, subject label, salt label,
    bound bigint, signed_out bigint, barred bigint, allowed bigint, signed_in bigint, teams label);
  CREATE TRIGGER announce AFTER INSERT OR UPDATE OR DELETE ON people
    EXECUTE FUNCTION announce_access_change();

  CREATE TABLE audit (
    id label PRIMARY KEY, time bigint, actor label, action label, target label, detail label, shipped boolean,
    rowid bigint GENERATED ALWAYS AS IDENTITY);
  CREATE INDEX audit_by_time ON audit (time);

  CREATE TABLE marks (hash bigint PRIMARY KEY, "user" label, day bigint, serial bigint);
  CREATE INDEX marks_by_serial ON marks (serial);
  CREATE INDEX marks_by_user ON marks ("user", serial);
  CREATE FUNCTION announce_mark() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
      NOTIFY sluice_access;
      RETURN NULL;
    END $$;
  CREATE TRIGGER announce AFTER INSERT ON marks FOR EACH ROW EXECUTE FUNCTION announce_mark();

  CREATE OR REPLACE VIEW daily_spend AS
    SELECT date '1970-01-01' + day::integer AS day, "user" AS user_name, workspace, key, model, provider,
           route, persona, task, requests, failed, input AS input_tokens, cached AS cached_tokens,
           output AS output_tokens, unpriced_tokens, cost * 0.000000001 AS cost_usd, team, repository
    FROM daily_totals;

  CREATE OR REPLACE VIEW request_log AS
    SELECT id, to_timestamp(arrived / 1e9) AS arrived, "user" AS user_name, workspace, key, model, provider,
           route, persona, task, agent, status, outcome, attempts, took * 0.000000001 AS seconds,
           input AS input_tokens, cached AS cached_tokens, output AS output_tokens,
           (cost + (SELECT coalesce(sum(a.cost), 0) FROM earlier_attempts a WHERE a.seq = r.seq))
             * 0.000000001 AS cost_usd, team, repository
    FROM requests r;
)";

// As the node's fifth.
constexpr const char* third_schema = R"(
  ALTER TABLE requests
    ADD parent text COLLATE "C" DEFAULT '', ADD after_pause boolean DEFAULT false,
    ADD stage text COLLATE "C" DEFAULT '', ADD thread bigint DEFAULT 0,
    ADD prefix bigint DEFAULT 0, ADD prefix_tokens bigint DEFAULT 0,
    ADD blocks bigint DEFAULT 0, ADD turn_flags bigint DEFAULT 0,
    ADD saved_by_marks bigint DEFAULT 0, ADD saved_by_routing bigint DEFAULT 0,
    ADD saved_by_warming bigint DEFAULT 0, ADD warming_cost bigint DEFAULT 0;
  ALTER TABLE daily_totals
    ADD paused_misses bigint DEFAULT 0, ADD paused_tokens bigint DEFAULT 0,
    ADD paused_cost numeric DEFAULT 0, ADD saved_by_marks numeric DEFAULT 0,
    ADD saved_by_routing numeric DEFAULT 0, ADD saved_by_warming numeric DEFAULT 0,
    ADD warming_cost numeric DEFAULT 0;
)";

// As the node's sixth.
constexpr const char* fourth_schema = R"(
  ALTER TABLE requests
    ADD chain text COLLATE "C" DEFAULT '', ADD passed_over text COLLATE "C" DEFAULT '',
    ADD waited_for text COLLATE "C" DEFAULT '', ADD refusal text COLLATE "C" DEFAULT '',
    ADD retry_after bigint,
    ADD system_size bigint DEFAULT 0, ADD tools_size bigint DEFAULT 0, ADD user_size bigint DEFAULT 0,
    ADD assistant_size bigint DEFAULT 0, ADD results_size bigint DEFAULT 0,
    ADD attachments_size bigint DEFAULT 0, ADD has_unseen boolean DEFAULT false,
    ADD called_tools text COLLATE "C" DEFAULT '', ADD offered_tools text COLLATE "C" DEFAULT '',
    ADD error text COLLATE "C" DEFAULT '';
  ALTER TABLE earlier_attempts ADD error text COLLATE "C" DEFAULT '';

  CREATE TABLE conversations (
    id label, "user" label, key label, team label, workspace label, persona label,
    naming_rank bigint, named bigint, started bigint, ended bigint, day bigint,
    requests bigint, turns bigint, failed bigint, unpriced bigint, largest_input bigint, cost numeric,
    PRIMARY KEY (id, "user"));
  CREATE INDEX conversations_by_end ON conversations (ended);

  CREATE TABLE conversation_hours (
    id label, "user" label, "hour" bigint, route label, day bigint,
    first_arrived bigint, last_arrived bigint, first_seq bigint, last_seq bigint,
    PRIMARY KEY (id, "user", "hour", route));

  ALTER TABLE progress ADD ungrouped_up_to bigint DEFAULT 0;
  UPDATE progress SET ungrouped_up_to = (SELECT coalesce(max(seq), 0) FROM requests);
)";

// A database of version N has had the first N of these. Add to the end; never change one that was released.
constexpr std::array migrations{first_schema, second_schema, third_schema, fourth_schema};

std::size_t version_of(Database& database) {
  const bool has_version = value_of<bool>(database, R"(
    SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = 'sluice' AND tablename = 'schema_version'))");
  const auto version = has_version ? value_of<std::size_t>(database, "TABLE sluice.schema_version") : 0;
  if (version > migrations.size()) {
    throw StoreError(fmt::format(
        "the ledger in PostgreSQL was written by a newer Sluice: its schema is version {}, and this one "
        "knows up to {}. Upgrade Sluice.",
        version, migrations.size()));
  }
  return version;
}

void create_schema(Database& database) {
  const auto encoding = value_of<std::string>(database, "SHOW server_encoding");
  if (encoding != "UTF8" && encoding != "SQL_ASCII") {
    throw StoreError(fmt::format(
        "the database in cluster.postgres is encoded in {}, which cannot hold every name. Make one with "
        "`createdb --encoding UTF8 --template template0`.",
        encoding));
  }
  // A role may own the schema without the right to create one.
  if (!value_of<bool>(database, "SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'sluice')"))
    database.execute("CREATE SCHEMA sluice");
  database.execute("CREATE TABLE schema_version AS SELECT 0 AS version");
}

void migrate(Database& database) {
  Transaction transaction(database, Transaction::Kind::write);
  const std::size_t version = version_of(database);
  if (version == 0) create_schema(database);
  for (std::size_t step = version; step < migrations.size(); ++step) database.execute(migrations.at(step));
  Statement(database, "UPDATE schema_version SET version = ?").run(migrations.size());
  transaction.commit();
}

}  // namespace

Database open_shared_database(const std::shared_ptr<postgres::Connection>& connection, SharedAccess access) {
  const auto open_with = [&](std::string_view more_settings) {
    return postgres::database_on(
        connection, fmt::format(settings, to_milliseconds(connection->timeout()), more_settings));
  };
  Database database = open_with("");
  if (version_of(database) < migrations.size()) migrate(database);
  if (access == SharedAccess::read) return open_with(read_only_setting);
  return database;
}

}  // namespace sluice::store
