#include "sluice/store/books.hpp"

#include "absorber.hpp"
#include "access_tables.hpp"
#include "report_query.hpp"
#include "schema.hpp"

namespace sluice::store {
namespace {

Database open_books(const DataDir& dir, Books::Intent intent, bool& has_daemon) {
  if (intent == Books::Intent::read && !dir.has_database()) return open_database(in_memory);
  dir.create();
  const File turn = dir.take_turn();
  Database database = open_database(dir.database());
  const auto claim = dir.claim_journal();
  if (claim) Absorber(dir).recover();
  has_daemon = !claim;
  return database;
}

}  // namespace

struct Books::State {
  State(const std::filesystem::path& data_dir, Calendar zone, Intent intent)
      : owner(data_dir),
        calendar(std::move(zone)),
        database(open_books(DataDir(data_dir), intent, has_daemon)) {}

  ActingAsOwner owner;  // first, so that it outlives the database's files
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

Access Books::access(Day today) {
  return read_access(state_->database, today);
}

std::vector<Spend> Books::spend(Day today) {
  return read_spend(state_->database, today);
}

ReportSummary Books::report(const ReportQuery& query, const std::function<void(const ReportRow&)>& visit) {
  return run_report(state_->database, state_->calendar, query, visit);
}

void Books::each_request(Day since, Day until, const std::function<void(const RequestRecord&)>& visit) {
  read_requests(state_->database, since, until, visit);
}

}  // namespace sluice::store
