#include "conversation_tables.hpp"

#include <algorithm>

#include "totals.hpp"

namespace sluice::store {
namespace {

// A title or a subagent has a persona of its own, and often no workspace.
int naming_rank(const RequestRecord& request) {
  constexpr std::array ranks{2, 1, 0, 0, 0};
  return ranks.at(static_cast<std::size_t>(request.role()));
}

}  // namespace

ConversationWriter::ConversationWriter(Database& database)
    : upsert_totals_(database, R"(
        INSERT INTO conversations AS c VALUES (?1, ?2, '', '', '', '', -1, 0, ?3, ?4, ?5, ?,?,?,?,?,?)
        ON CONFLICT (id, "user") DO UPDATE SET
          started = CASE WHEN ?3 < c.started THEN ?3 ELSE c.started END,
          ended = CASE WHEN ?4 > c.ended THEN ?4 ELSE c.ended END,
          day = CASE WHEN ?5 > c.day THEN ?5 ELSE c.day END,
          requests = c.requests + excluded.requests,
          turns = c.turns + excluded.turns,
          failed = c.failed + excluded.failed,
          unpriced = c.unpriced + excluded.unpriced,
          largest_input = CASE WHEN excluded.largest_input > c.largest_input THEN excluded.largest_input
                               ELSE c.largest_input END,
          cost = c.cost + excluded.cost)"),
      update_names_(database, R"(
        UPDATE conversations SET naming_rank = ?1, named = ?2, key = ?, team = ?, workspace = ?, persona = ?
        WHERE id = ? AND "user" = ? AND (naming_rank, named) <= (?1, ?2))"),
      upsert_hour_(database, R"(
        INSERT INTO conversation_hours AS h VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
        ON CONFLICT (id, "user", "hour", route) DO UPDATE SET
          day = CASE WHEN ?5 > h.day THEN ?5 ELSE h.day END,
          first_arrived = CASE WHEN ?6 < h.first_arrived THEN ?6 ELSE h.first_arrived END,
          last_arrived = CASE WHEN ?7 > h.last_arrived THEN ?7 ELSE h.last_arrived END,
          first_seq = CASE WHEN ?8 < h.first_seq THEN ?8 ELSE h.first_seq END,
          last_seq = CASE WHEN ?9 > h.last_seq THEN ?9 ELSE h.last_seq END)") {}

void ConversationWriter::add(const RequestRecord& request, std::int64_t seq) {
  const Caller& caller = request.caller;
  // Only a row of an early version can have a longer name, which PostgreSQL may be unable to index.
  constexpr std::size_t longest_id = 512;
  if (request.is_tool_call() || caller.conversation().empty() || caller.conversation().size() > longest_id)
    return;
  Line& line = lines_[{caller.conversation(), caller.user}];
  Conversation& totals = line.totals;
  if (const std::pair named_by(naming_rank(request), request.arrived); named_by >= line.named_by) {
    line.named_by = named_by;
    totals.key = caller.key;
    totals.team = caller.team;
    totals.workspace = caller.workspace;
    totals.persona = caller.persona;
  }
  const auto counts = RequestCounts::of(request);
  totals.started = std::min(totals.started, request.arrived);
  totals.ended = std::max<WallTime>(totals.ended, request.arrived + request.took);
  ++totals.requests;
  totals.turns += to_integer(request.role() == RequestRole::turn);
  totals.failed += to_integer(counts.failed);
  totals.unpriced += to_integer(counts.unpriced);
  totals.priced_cost += request.priced_cost();
  totals.largest_input = std::max(totals.largest_input, request.input());
  line.day = std::max(line.day, request.day);

  Hour& hour = line.hours[{std::chrono::floor<std::chrono::hours>(request.arrived), request.route}];
  hour = {std::max(hour.day, request.day), std::min(hour.first_arrived, request.arrived),
          std::max(hour.last_arrived, request.arrived), std::min(hour.first_seq, seq),
          std::max(hour.last_seq, seq)};
}

void ConversationWriter::flush() {
  for (const auto& [name, line] : lines_) {
    const auto& [id, user] = name;
    const Conversation& totals = line.totals;
    upsert_totals_.run(id, user, totals.started, totals.ended, line.day, totals.requests, totals.turns,
                       totals.failed, totals.unpriced, totals.largest_input, totals.priced_cost);
    update_names_.run(line.named_by.first, line.named_by.second, totals.key, totals.team, totals.workspace,
                      totals.persona, id, user);
    for (const auto& [when, hour] : line.hours) {
      upsert_hour_.run(id, user, when.first, when.second, hour.day, hour.first_arrived, hour.last_arrived,
                       hour.first_seq, hour.last_seq);
    }
  }
  lines_.clear();
}

void expire_conversations(Database& database, Day day) {
  Statement(database, "DELETE FROM conversation_hours WHERE day <= ?").run(day);
  Statement(database, "DELETE FROM conversations WHERE day <= ?").run(day);
}

}  // namespace sluice::store
