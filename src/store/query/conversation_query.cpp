#include "conversation_query.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "../ledger/rows.hpp"

namespace sluice::store {
namespace {

struct Filter {
  std::string_view column;
  std::string ConversationQuery::* value;
};

constexpr std::array filters{Filter{"id", &ConversationQuery::id},
                             Filter{"user", &ConversationQuery::user},
                             Filter{"key", &ConversationQuery::key},
                             Filter{"team", &ConversationQuery::team},
                             Filter{"workspace", &ConversationQuery::workspace},
                             Filter{"persona", &ConversationQuery::persona}};

// ?1 and ?2 are the period, and ?3 the route. The filters' values follow. One that began in the period had a
// request in it, which spares most the look at their hours.
std::string conversations_sql(const ConversationQuery& query) {
  std::string sql = R"(
    SELECT id, "user", key, team, workspace, persona, started, ended, requests, turns, failed, unpriced,
           largest_input, cost
    FROM conversations c WHERE ended >= ?1 AND started < ?2 AND ((?3 = '' AND started >= ?1) OR EXISTS (
      SELECT 1 FROM conversation_hours h WHERE h.id = c.id AND h."user" = c."user"
        AND last_arrived >= ?1 AND first_arrived < ?2 AND (?3 = '' OR route = ?3))))";
  for (const Filter& filter : filters) {
    if (!(query.*filter.value).empty()) sql += fmt::format(R"( AND "{}" = ?)", filter.column);
  }
  return fmt::format("{} ORDER BY ended DESC LIMIT {}", sql, query.most);
}

// The rows that hold the conversation's last active hours, the newest first, with no row in two ranges.
std::vector<RowRange> ranges_of(Database& database, const Conversation& conversation,
                                const RequestWindow& window, bool& has_earlier) {
  std::vector<RowRange> hours;
  Statement query(database, R"(
    SELECT min(first_seq), max(last_seq) FROM conversation_hours
    WHERE id = ? AND "user" = ? AND first_arrived < ? GROUP BY "hour" ORDER BY "hour" DESC LIMIT ?)");
  for (query.bind(conversation.id, conversation.user, window.until, window.most_hours + 1); query.next();) {
    RowRange& rows = hours.emplace_back();
    query.read(rows.first, rows.last);
  }
  has_earlier = hours.size() > window.most_hours;
  if (has_earlier) hours.pop_back();
  std::ranges::sort(hours, std::greater{}, &RowRange::last);
  std::vector<RowRange> merged;
  for (const RowRange& rows : hours) {
    if (merged.empty() || rows.last < merged.back().first) merged.push_back(rows);
    merged.back().first = std::min(merged.back().first, rows.first);
  }
  return merged;
}

}  // namespace

void read_conversations(Database& database, const ConversationQuery& query,
                        const std::function<void(const Conversation&)>& visit) {
  const Transaction snapshot(database, Transaction::Kind::read);
  Statement lines(database, conversations_sql(query), Fetch::streamed);
  lines.bind(query.since, query.until, query.route);
  for (const Filter& filter : filters) {
    if (!(query.*filter.value).empty()) lines.bind(query.*filter.value);
  }
  for (Conversation one; lines.next();) {
    lines.read(one.id, one.user, one.key, one.team, one.workspace, one.persona, one.started, one.ended,
               one.requests, one.turns, one.failed, one.unpriced, one.largest_input, one.priced_cost);
    visit(one);
  }
}

ConversationRequests read_requests_of(Database& database, const Conversation& conversation,
                                      const RequestWindow& window) {
  const Transaction snapshot(database, Transaction::Kind::read);
  ConversationRequests found;
  std::vector<RequestRecord>& requests = found.requests;
  Statement query(database, R"(
    SELECT * FROM requests WHERE seq BETWEEN ? AND ? AND "user" = ? AND dialect != 'mcp' AND arrived < ?
      AND CASE WHEN parent = '' THEN agent ELSE parent END = ? ORDER BY seq DESC LIMIT ?)");
  for (const RowRange& rows : ranges_of(database, conversation, window, found.has_earlier)) {
    query.bind(rows.first, rows.last, conversation.user, window.until, conversation.id,
               window.most_requests + 1 - requests.size());
    read_rows(database, query,
              [&](std::int64_t, const RequestRecord& request) { requests.push_back(request); });
    if (requests.size() <= window.most_requests) continue;
    requests.pop_back();
    found.has_earlier = true;
    break;
  }
  std::ranges::sort(requests, {},
                    [](const RequestRecord& request) { return std::tie(request.arrived, request.id); });
  return found;
}

}  // namespace sluice::store
