#pragma once

#include <limits>
#include <map>
#include <string>
#include <utility>

#include "../sql/sql.hpp"
#include "sluice/store/conversations.hpp"

namespace sluice::store {

// Sums one batch of requests in memory, so that each line of `conversations` and `conversation_hours` is
// written once for all of them. The order of the requests makes no difference.
class ConversationWriter {
 public:
  explicit ConversationWriter(Database& database);

  void add(const RequestRecord& request, std::int64_t seq);
  void flush();

 private:
  struct Hour {
    Day day = Day::min();
    WallTime first_arrived = WallTime::max();
    WallTime last_arrived = WallTime::min();
    std::int64_t first_seq = std::numeric_limits<std::int64_t>::max();
    std::int64_t last_seq = 0;
  };
  struct Line {
    Conversation totals{.started = WallTime::max(), .ended = WallTime::min()};
    // Of the request that gave the names. A higher rank wins, and then a later arrival.
    std::pair<int, WallTime> named_by{-1, {}};
    Day day = Day::min();
    std::map<std::pair<WallTime, std::string>, Hour> hours;  // by its start and the route
  };

  Statement upsert_totals_;
  Statement update_names_;
  Statement upsert_hour_;
  // By id and user. At most one for each request of the batch.
  std::map<std::pair<std::string, std::string>, Line> lines_;
};

// Call it once the rows of that day and of all before it are gone.
void expire_conversations(Database& database, Day day);

}  // namespace sluice::store
