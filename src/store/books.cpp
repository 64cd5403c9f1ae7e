#include "sluice/store/books.hpp"

#include "absorber.hpp"
#include "access_tables.hpp"
#include "report_query.hpp"
#include "schema.hpp"
#include "search_query.hpp"

namespace sluice::store {
namespace {

Database open_books(const DataDir& dir, Books::Intent intent, bool& has_daemon) {
  has_daemon = intent == Books::Intent::daemon;
  if (has_daemon) return open_database(dir.database());
  if (intent == Books::Intent::read && !dir.has_database()) return open_database(in_memory);
  dir.create();
  const File turn = dir.take_turn();
  const auto claim = dir.claim_journal();
  // An older daemon could store no more rows in a database that was migrated under it.
  if (!claim && needs_migration(dir.database())) {
    throw StoreError("an older Sluice is running on " + dir.path().string() +
                     ". Restart it, so that it upgrades its ledger.");
  }
  Database database = open_database(dir.database());
  if (claim) Absorber(dir).recover();
  has_daemon = !claim;
  return database;
}

}  // namespace

struct Books::State {
  State(const std::filesystem::path& data_dir, Calendar zone, Intent intent)
      : owner(intent == Intent::daemon ? nullptr : std::make_unique<ActingAsOwner>(data_dir)),
        calendar(std::move(zone)),
        database(open_books(DataDir(data_dir), intent, has_daemon)) {}

  std::unique_ptr<ActingAsOwner> owner;  // first, so that it outlives the database's files
  Calendar calendar;
  bool has_daemon = false;
  Database database;
};

Books::Books(const std::filesystem::path& data_dir, Calendar calendar, Intent intent)
    : state_(std::make_unique<State>(data_dir, std::move(calendar), intent)) {
  if (intent == Intent::read) state_->database.execute("PRAGMA query_only = ON");
}

Books::~Books() = default;

bool Books::daemon_is_running() const {
  return state_->has_daemon;
}

std::string Books::create_key(const KeyTerms& terms, WallTime now) {
  return insert_key(state_->database, terms, now);
}

void Books::revoke_key(std::string_view name, WallTime now) {
  mark_revoked(state_->database, name, now);
}

std::vector<IssuedKey> Books::keys() {
  return read_keys(state_->database);
}

void Books::grant(const Grant& grant) {
  insert_grant(state_->database, grant);
}

std::vector<TimedGrant> Books::grants(Day since, Day until) {
  return read_grants(state_->database, since, until);
}

Access Books::access(Day today) {
  return read_access(state_->database, today);
}

std::vector<Spend> Books::spend(Day today) {
  return read_spend(state_->database, today);
}

std::vector<Spend> Books::spend_before(Day day) {
  return read_spend(state_->database, day, day);
}

ReportSummary Books::report(const ReportQuery& query, const std::function<void(const ReportRow&)>& visit) {
  return run_report(state_->database, state_->calendar, query, Merging::by_keys, visit);
}

ReportSummary Books::each_part(const ReportQuery& query, const std::function<void(const ReportRow&)>& visit) {
  return run_report(state_->database, state_->calendar, query, Merging::none, visit);
}

SearchResult Books::search(const Search& search) {
  return search_requests(state_->database, search);
}

std::vector<FlaggedLoop> Books::loops(Day since, Day until, std::size_t most) {
  return read_loops(state_->database, since, until, most);
}

RecentUse Books::use_since(WallTime since) {
  return read_recent_use(state_->database, since);
}

bool Books::has_traffic() {
  return has_any_totals(state_->database);
}

void Books::each_request(Day since, Day until, const std::function<void(const RequestRecord&)>& visit) {
  read_requests(state_->database, since, until, visit);
}

void Books::each_arrival(Day since, Day until, const std::function<void(const RequestRecord&)>& visit) {
  read_arrivals(state_->database, since, until, visit);
}

std::int64_t Books::count_requests(Day since, Day until) {
  return count_rows(state_->database, since, until);
}

std::optional<Day> Books::detail_since() {
  return first_whole_day(state_->database);
}

}  // namespace sluice::store
