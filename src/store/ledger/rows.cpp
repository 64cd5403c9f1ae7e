#include "rows.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace sluice::store {
namespace {

constexpr std::int64_t rows_expired_at_once = 5000;
constexpr std::int64_t rows_grouped_at_once = 10'000;

// Converts rows to records. It reuses one record, to avoid allocations.
class RowReader {
 public:
  explicit RowReader(Database& database)
      : earlier_(database, "SELECT * FROM earlier_attempts WHERE seq = ? ORDER BY number") {}

  // `row` must be positioned on a row of `requests`, with all columns.
  const RequestRecord& read(Statement& row) {
    std::size_t attempts = 0;
    RequestCounts counts;
    row.read(seq_, attempts, counts.estimated, counts.unpriced);
    request_.attempts.resize(std::max<std::size_t>(attempts, 1));
    visit_request(request_, row.reader());
    visit_attempt(request_.attempts.back(), row.reader());
    visit_request_additions(request_, row.reader());
    visit_attempt_additions(request_.attempts.back(), row.reader());
    visit_request_protection(request_, row.reader());
    visit_request_turn(request_, row.reader());
    visit_request_reasons(request_, row.reader());
    visit_attempt_error(request_.attempts.back(), row.reader());
    if (attempts == 0) request_.attempts.clear();
    if (attempts > 1) read_earlier_attempts(seq_);
    return request_;
  }

  std::int64_t seq() const { return seq_; }

 private:
  void read_earlier_attempts(std::int64_t seq) {
    for (earlier_.bind(seq); earlier_.next();) {
      std::size_t number = 0;
      earlier_.read(seq, number);
      AttemptRecord& attempt = request_.attempts.at(number - 1);
      visit_attempt(attempt, earlier_.reader());
      visit_attempt_additions(attempt, earlier_.reader());
      visit_attempt_error(attempt, earlier_.reader());
    }
  }

  Statement earlier_;
  std::int64_t seq_ = 0;
  RequestRecord request_;
};

struct DayOfRows {
  Day day;
  RowRange rows;
};

std::optional<DayOfRows> oldest_before(Database& database, Day end) {
  std::optional<DayOfRows> oldest;
  Statement query(database, "SELECT * FROM days WHERE day < ? ORDER BY day LIMIT 1");
  for (query.bind(end); query.next();) {
    oldest.emplace();
    query.read(oldest->day, oldest->rows.first, oldest->rows.last);
  }
  return oldest;
}

// SQLite's rows are numbered consecutively, but PostgreSQL's by time, so there the nth row is found by
// counting.
std::optional<std::int64_t> nth_of(Database& database, RowRange rows, std::int64_t n,
                                   std::string_view order) {
  return value_of<std::optional<std::int64_t>>(
      database,
      fmt::format("SELECT seq FROM requests WHERE seq BETWEEN ? AND ? ORDER BY {} LIMIT 1 OFFSET ?", order),
      rows.first, rows.last, n - 1);
}

RowRange first_of(Database& database, RowRange rows, std::int64_t most) {
  if (database.engine() == Engine::sqlite) return {rows.first, std::min(rows.last, rows.first + most - 1)};
  return {rows.first, nth_of(database, rows, most, "seq").value_or(rows.last)};
}

}  // namespace

RowWriter::RowWriter(Database& database)
    : database_(database),
      insert_request_(database, R"(
        INSERT INTO requests VALUES (?, ?,?,?,
          ?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,
          ?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,
          ?,?,?,?,?,?,?,?,?,?,?, ?,?, ?,?,?,?,?,
          ?,?,?,?,?,?,?,?, ?,?,?,?,
          ?,?,?,?,?, ?,?,?,?,?,?, ?,?,?, ?))"),
      insert_attempt_(
          database,
          "INSERT INTO earlier_attempts VALUES (?,?, ?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?, ?,?, ?)"),
      extend_day_(database, R"(
        INSERT INTO days AS d VALUES (?1, ?2, ?3) ON CONFLICT (day) DO UPDATE SET
          first_seq = CASE WHEN ?2 < d.first_seq THEN ?2 ELSE d.first_seq END,
          last_seq = CASE WHEN ?3 > d.last_seq THEN ?3 ELSE d.last_seq END)"),
      note_key_use_(database, R"(
        INSERT INTO key_uses AS u VALUES (?1, ?2) ON CONFLICT (key) DO UPDATE SET last_used = ?2
        WHERE u.last_used < ?2)"),
      totals_(database),
      marks_(database),
      conversations_(database) {}

void RowWriter::add(const RequestRecord& request, std::int64_t seq, Day totals_since) {
  const AttemptRecord none{.day = request.day, .cost = Money()};
  const AttemptRecord& last = request.attempts.empty() ? none : request.attempts.back();
  const auto counts = RequestCounts::of(request);

  insert_request_.bind(seq, request.attempts.size(), counts.estimated, counts.unpriced);
  visit_request(request, insert_request_.binder());
  visit_attempt(last, insert_request_.binder());
  visit_request_additions(request, insert_request_.binder());
  visit_attempt_additions(last, insert_request_.binder());
  visit_request_protection(request, insert_request_.binder());
  visit_request_turn(request, insert_request_.binder());
  visit_request_reasons(request, insert_request_.binder());
  visit_attempt_error(last, insert_request_.binder());
  insert_request_.run();
  marks_.add(request);
  if (!ungrouped_up_to_) ungrouped_up_to_ = last_ungrouped_row(database_);
  if (seq > *ungrouped_up_to_) conversations_.add(request, seq);
  if (!request.caller.key.empty()) {
    WallTime& last_used = key_uses_[request.caller.key];
    last_used = std::max(last_used, request.arrived);
  }
  if (last.day >= totals_since) totals_.add(request, last, counts);
  mark(last.day, seq);

  for (std::size_t number = 1; number < request.attempts.size(); ++number) {
    const AttemptRecord& earlier = request.attempts[number - 1];
    visit_attempt(earlier, insert_attempt_.bind(seq, number).binder());
    visit_attempt_additions(earlier, insert_attempt_.binder());
    visit_attempt_error(earlier, insert_attempt_.binder());
    insert_attempt_.run();
    if (earlier.day >= totals_since) totals_.add(request, earlier, {});
    mark(earlier.day, seq);
  }
}

void RowWriter::flush() {
  totals_.flush();
  marks_.flush();
  conversations_.flush();
  ungrouped_up_to_.reset();
  for (const auto& [key, time] : key_uses_) note_key_use_.run(key, time);
  key_uses_.clear();
  for (const auto& [day, rows] : days_) extend_day_.run(day, rows.first, rows.last);
  days_.clear();
}

void RowWriter::mark(Day day, std::int64_t seq) {
  RowRange& rows = days_.try_emplace(day, RowRange{seq, seq}).first->second;
  rows = {std::min(rows.first, seq), std::max(rows.last, seq)};
}

RowRange rows_of(Database& database, Day since, Day until) {
  RowRange rows;
  Statement query(database, "SELECT min(first_seq), max(last_seq) FROM days WHERE day BETWEEN ? AND ?");
  for (query.bind(since, until); query.next();) query.read(rows.first, rows.last);
  return rows;
}

RowRange all_rows(Database& database) {
  RowRange rows;
  Statement ends(database, "SELECT (SELECT min(seq) FROM requests), (SELECT max(seq) FROM requests)");
  while (ends.next()) ends.read(rows.first, rows.last);
  return rows;
}

RowRange last_of(Database& database, RowRange rows, std::int64_t most) {
  if (database.engine() == Engine::sqlite) return {std::max(rows.first, rows.last - most + 1), rows.last};
  return {nth_of(database, rows, most, "seq DESC").value_or(rows.first), rows.last};
}

std::int64_t last_shipped_row(Database& local) {
  return value_of<std::int64_t>(local, "SELECT seq FROM shipped");
}

void read_requests(Database& database, Day since, Day until,
                   const std::function<void(const RequestRecord&)>& visit) {
  const Transaction snapshot(database, Transaction::Kind::read);
  const RowRange rows = rows_of(database, since, until);
  RowReader records(database);
  Statement query(database,
                  "SELECT * FROM requests WHERE seq BETWEEN ? AND ? AND day BETWEEN ? AND ? ORDER BY seq",
                  Fetch::streamed);
  for (query.bind(rows.first, rows.last, since, until); query.next();) visit(records.read(query));
}

void read_arrivals(Database& database, Day since, Day until,
                   const std::function<void(const RequestRecord&)>& visit) {
  const Transaction snapshot(database, Transaction::Kind::read);
  const RowRange rows = rows_of(database, since, until);
  RowReader records(database);
  // SQLite sorts only the row numbers. Rows are stored nearly in order of arrival, so each lookup hits a
  // cached page.
  const bool by_number = database.engine() == Engine::sqlite;
  Statement row(database, "SELECT * FROM requests WHERE seq = ?");
  Statement order(
      database,
      fmt::format(
          "SELECT {} FROM requests WHERE seq BETWEEN ? AND ? AND day BETWEEN ? AND ? ORDER BY arrived, seq",
          by_number ? "seq" : "*"),
      Fetch::streamed);
  for (order.bind(rows.first, rows.last, since, until); order.next();) {
    if (by_number) {
      std::int64_t seq = 0;
      order.read(seq);
      for (row.bind(seq); row.next();) visit(records.read(row));
    } else {
      visit(records.read(order));
    }
  }
}

void read_rows(Database& database, Statement& rows, const RowVisitor& visit) {
  for (RowReader records(database); rows.next();) {
    const RequestRecord& request = records.read(rows);
    visit(records.seq(), request);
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

bool expire_some_rows(Database& database, Day keep_since, KeepRows keep) {
  if (!oldest_before(database, keep_since)) return false;
  Transaction transaction(database, Transaction::Kind::write);
  // Another node may have got there first.
  const auto oldest = oldest_before(database, keep_since);
  if (!oldest) return false;
  const auto [day, rows] = *oldest;
  std::int64_t last = first_of(database, rows, rows_expired_at_once).last;
  if (keep == KeepRows::unshipped) last = std::min(last, last_shipped_row(database));
  if (last < rows.first) return false;

  mark_expired(database, day);
  Statement(database, R"(
    DELETE FROM earlier_attempts WHERE seq IN
      (SELECT seq FROM requests WHERE seq BETWEEN ? AND ? AND day <= ?))")
      .run(rows.first, last, day);
  Statement(database, "DELETE FROM requests WHERE seq BETWEEN ? AND ? AND day <= ?")
      .run(rows.first, last, day);
  Statement(database, "UPDATE days SET first_seq = ? WHERE day = ?").run(last + 1, day);
  Statement(database, "DELETE FROM days WHERE day = ? AND first_seq > last_seq").run(day);
  if (last == rows.last) expire_conversations(database, day);
  transaction.commit();
  return true;
}

bool group_some_rows(Database& database) {
  if (last_ungrouped_row(database) == 0) return false;
  Transaction transaction(database, Transaction::Kind::write);
  ConversationWriter conversations(database);
  std::int64_t left = 0;
  Statement rows(database, "SELECT * FROM requests WHERE seq <= ? ORDER BY seq DESC LIMIT ?");
  read_rows(database, rows.bind(last_ungrouped_row(database), rows_grouped_at_once),
            [&](std::int64_t seq, const RequestRecord& request) {
              conversations.add(request, seq);
              left = seq - 1;
            });
  conversations.flush();
  Statement(database, "UPDATE progress SET ungrouped_up_to = ?").run(left);
  transaction.commit();
  return true;
}

std::int64_t last_ungrouped_row(Database& database) {
  return value_of<std::int64_t>(database, "SELECT ungrouped_up_to FROM progress");
}

void mark_expired(Database& database, Day day) {
  Statement(database, "UPDATE progress SET rows_since = ?1 WHERE rows_since IS NULL OR rows_since < ?1")
      .run(day + std::chrono::days(1));
}

std::optional<Day> first_whole_day(Database& database) {
  return value_of<std::optional<Day>>(database, "SELECT rows_since FROM progress");
}

}  // namespace sluice::store
