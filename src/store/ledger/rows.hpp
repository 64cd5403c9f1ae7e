#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>

#include "../sql/sql.hpp"
#include "conversation_tables.hpp"
#include "mark_table.hpp"
#include "sluice/core/record.hpp"
#include "totals.hpp"

namespace sluice::store {

// Values of `requests.seq`, both included.
struct RowRange {
  std::int64_t first = 0;
  std::int64_t last = 0;
};

// Writes requests as rows, and keeps the tables derived from them in step. The caller holds a transaction.
class RowWriter {
 public:
  explicit RowWriter(Database& database);

  // Attempts on days before `totals_since` are not added to the totals, which already count them.
  void add(const RequestRecord& request, std::int64_t seq, Day totals_since = Day::min());
  // Must come before the commit.
  void flush();

 private:
  void mark(Day day, std::int64_t seq);

  Database& database_;
  Statement insert_request_;
  Statement insert_attempt_;
  Statement extend_day_;
  Statement note_key_use_;
  DailyTotals totals_;
  MarkWriter marks_;
  ConversationWriter conversations_;
  // These three are of this batch.
  std::optional<std::int64_t> ungrouped_up_to_;
  std::map<Day, RowRange> days_;
  std::map<std::string, WallTime> key_uses_;
};

// A range that holds every request with an attempt on these days, and perhaps others.
RowRange rows_of(Database& database, Day since, Day until);
RowRange all_rows(Database& database);
// The last `most` rows of that range.
RowRange last_of(Database& database, RowRange rows, std::int64_t most);
std::int64_t last_shipped_row(Database& local);

void read_requests(Database& database, Day since, Day until,
                   const std::function<void(const RequestRecord&)>& visit);
void read_arrivals(Database& database, Day since, Day until,
                   const std::function<void(const RequestRecord&)>& visit);
// `rows` selects whole rows of `requests`.
using RowVisitor = std::function<void(std::int64_t seq, const RequestRecord&)>;
void read_rows(Database& database, Statement& rows, const RowVisitor& visit);
RequestRecord read_request(Database& database, std::int64_t seq);
std::int64_t count_rows(Database& database, Day since, Day until);

enum class KeepRows : std::uint8_t { none, unshipped };

// Deletes a few of the rows from before that day. False if there were none.
bool expire_some_rows(Database& database, Day keep_since, KeepRows keep = KeepRows::none);
// The rows up to this one are older than the tables of conversations, and not in them yet. 0 if there are
// none. They are added a few at a time, the newest first, so that an upgrade does not wait for a large
// ledger.
std::int64_t last_ungrouped_row(Database& database);
// False if there were none.
bool group_some_rows(Database& database);

// Makes reports use the totals, not the rows, for that day and all before it.
void mark_expired(Database& database, Day day);

// The first day that expiry has not touched, if it has touched any.
std::optional<Day> first_whole_day(Database& database);

}  // namespace sluice::store
