#include "rows.hpp"

#include <algorithm>

namespace sluice::store {
namespace {

constexpr std::int64_t rows_expired_at_once = 5000;

auto binder(Statement& statement) {
  return [&statement](const auto&... fields) { statement.bind(fields...); };
}

auto reader(Statement& statement) {
  return [&statement](auto&... fields) { statement.read(fields...); };
}

// Makes records of rows. It keeps one, for its strings' capacity.
class RowReader {
 public:
  explicit RowReader(Database& database)
      : earlier_(database, "SELECT * FROM earlier_attempts WHERE seq = ? ORDER BY number") {}

  // `row` is at a whole row of `requests`.
  const RequestRecord& read(Statement& row) {
    std::int64_t seq = 0;
    std::size_t attempts = 0;
    RequestCounts counts;
    row.read(seq, attempts, counts.estimated, counts.unpriced);
    request_.attempts.resize(std::max<std::size_t>(attempts, 1));
    visit_request(request_, reader(row));
    visit_attempt(request_.attempts.back(), reader(row));
    visit_request_additions(request_, reader(row));
    visit_attempt_additions(request_.attempts.back(), reader(row));
    if (attempts == 0) request_.attempts.clear();
    if (attempts > 1) read_earlier_attempts(seq);
    return request_;
  }

 private:
  void read_earlier_attempts(std::int64_t seq) {
    for (earlier_.bind(seq); earlier_.next();) {
      std::size_t number = 0;
      earlier_.read(seq, number);
      AttemptRecord& attempt = request_.attempts.at(number - 1);
      visit_attempt(attempt, reader(earlier_));
      visit_attempt_additions(attempt, reader(earlier_));
    }
  }

  Statement earlier_;
  RequestRecord request_;
};

}  // namespace

RowWriter::RowWriter(Database& database)
    : database_(database),
      insert_request_(database, R"(
        INSERT INTO requests VALUES (NULL, ?,?,?,
          ?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,
          ?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,
          ?,?,?,?,?,?,?,?,?,?,?, ?,?))"),
      insert_attempt_(
          database, "INSERT INTO earlier_attempts VALUES (?,?, ?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?, ?,?)"),
      extend_day_(database, R"(
        INSERT INTO days VALUES (?,?,?) ON CONFLICT DO UPDATE SET
          first_seq = min(first_seq, excluded.first_seq), last_seq = max(last_seq, excluded.last_seq))"),
      totals_(database) {}

void RowWriter::add(const RequestRecord& request) {
  const AttemptRecord none{.day = request.day, .cost = Money()};
  const AttemptRecord& last = request.attempts.empty() ? none : request.attempts.back();
  const auto counts = RequestCounts::of(request);

  insert_request_.bind(request.attempts.size(), counts.estimated, counts.unpriced);
  visit_request(request, binder(insert_request_));
  visit_attempt(last, binder(insert_request_));
  visit_request_additions(request, binder(insert_request_));
  visit_attempt_additions(last, binder(insert_request_));
  insert_request_.run();
  const std::int64_t seq = database_.last_row();
  totals_.add(request, last, counts);
  mark(last.day, seq);

  for (std::size_t number = 1; number < request.attempts.size(); ++number) {
    const AttemptRecord& earlier = request.attempts[number - 1];
    visit_attempt(earlier, binder(insert_attempt_.bind(seq, number)));
    visit_attempt_additions(earlier, binder(insert_attempt_));
    insert_attempt_.run();
    totals_.add(request, earlier, {});
    mark(earlier.day, seq);
  }
}

void RowWriter::flush() {
  totals_.flush();
  for (const auto& [day, rows] : days_) extend_day_.run(day, rows.first, rows.last);
  days_.clear();
}

void RowWriter::mark(Day day, std::int64_t seq) {
  days_.try_emplace(day, RowRange{.first = seq}).first->second.last = seq;
}

RowRange rows_of(Database& database, Day since, Day until) {
  RowRange rows;
  Statement query(database, "SELECT min(first_seq), max(last_seq) FROM days WHERE day BETWEEN ? AND ?");
  for (query.bind(since, until); query.next();) query.read(rows.first, rows.last);
  return rows;
}

void read_requests(Database& database, Day since, Day until,
                   const std::function<void(const RequestRecord&)>& visit) {
  const Transaction snapshot(database, Transaction::Kind::read);
  const RowRange rows = rows_of(database, since, until);
  RowReader records(database);
  Statement query(database,
                  "SELECT * FROM requests WHERE seq BETWEEN ? AND ? AND day BETWEEN ? AND ? ORDER BY seq");
  for (query.bind(rows.first, rows.last, since, until); query.next();) visit(records.read(query));
}

// Only the numbers are sorted. Rows lie nearly in this order, so each is found on a page that is at hand.
void read_arrivals(Database& database, Day since, Day until,
                   const std::function<void(const RequestRecord&)>& visit) {
  const Transaction snapshot(database, Transaction::Kind::read);
  const RowRange rows = rows_of(database, since, until);
  RowReader records(database);
  Statement row(database, "SELECT * FROM requests WHERE seq = ?");
  Statement order(
      database,
      "SELECT seq FROM requests WHERE seq BETWEEN ? AND ? AND day BETWEEN ? AND ? ORDER BY arrived, seq");
  for (order.bind(rows.first, rows.last, since, until); order.next();) {
    std::int64_t seq = 0;
    order.read(seq);
    for (row.bind(seq); row.next();) visit(records.read(row));
  }
}

RequestRecord read_request(Database& database, std::int64_t seq) {
  RequestRecord request;
  RowReader records(database);
  Statement row(database, "SELECT * FROM requests WHERE seq = ?");
  for (row.bind(seq); row.next();) request = records.read(row);
  return request;
}

std::int64_t count_rows(Database& database, Day since, Day until) {
  std::int64_t count = 0;
  Statement query(database, "SELECT sum(requests) FROM daily_totals WHERE day BETWEEN ? AND ?");
  query.bind(std::max(since, first_whole_day(database).value_or(since)), until);
  while (query.next()) query.read(count);
  return count;
}

bool expire_some_rows(Database& database, Day keep_since) {
  Day day = keep_since;
  RowRange rows;
  Statement oldest(database, "SELECT * FROM days WHERE day < ? ORDER BY day LIMIT 1");
  for (oldest.bind(keep_since); oldest.next();) oldest.read(day, rows.first, rows.last);
  if (day == keep_since) return false;

  const std::int64_t last = std::min(rows.last, rows.first + rows_expired_at_once - 1);
  Transaction transaction(database, Transaction::Kind::write);
  Statement(database, "UPDATE progress SET rows_since = max(ifnull(rows_since, ?1), ?1)")
      .run(day + std::chrono::days(1));
  Statement(database, R"(
    DELETE FROM earlier_attempts WHERE seq IN
      (SELECT seq FROM requests WHERE seq BETWEEN ? AND ? AND day <= ?))")
      .run(rows.first, last, day);
  Statement(database, "DELETE FROM requests WHERE seq BETWEEN ? AND ? AND day <= ?")
      .run(rows.first, last, day);
  Statement(database, "UPDATE days SET first_seq = ? WHERE day = ?").run(last + 1, day);
  Statement(database, "DELETE FROM days WHERE day = ? AND first_seq > last_seq").run(day);
  transaction.commit();
  return true;
}

std::optional<Day> first_whole_day(Database& database) {
  std::optional<Day> day;
  for (Statement query(database, "SELECT rows_since FROM progress"); query.next();) query.read(day);
  return day;
}

}  // namespace sluice::store
