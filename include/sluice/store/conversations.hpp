#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sluice/core/record.hpp"

namespace sluice::store {

// The totals of all that one user sent under one conversation's name, with its subagents. Tool calls through
// Sluice's MCP endpoint are not part of it.
struct Conversation {
  std::string id;
  std::string user;
  // Of its latest turn.
  std::string key;
  std::string team;
  std::string workspace;
  std::string persona;

  WallTime started;
  WallTime ended;
  std::int64_t requests = 0;
  std::int64_t turns = 0;  // the requests that are no subagent's, side task or refresh
  std::int64_t failed = 0;
  std::int64_t unpriced = 0;
  Tokens largest_input = 0;
  Money priced_cost;

  Duration length() const { return ended - started; }
  std::optional<Money> cost() const {
    return unpriced > 0 && priced_cost == Money() ? std::nullopt : std::optional(priced_cost);
  }

  bool operator==(const Conversation&) const = default;
};

// An empty name stands for any.
struct ConversationQuery {
  std::string id;
  std::string user;
  std::string key;
  std::string team;
  std::string workspace;
  std::string persona;
  // It had a request on this route, and one that arrived in this period.
  std::string route;
  WallTime since = WallTime::min();
  WallTime until = WallTime::max();  // not included

  std::int64_t most = 1;  // of those that ended last
};

// Which of a conversation's requests to read: the newest that arrived before `until`, within both bounds.
struct RequestWindow {
  WallTime until = WallTime::max();
  std::size_t most_requests = 0;
  std::size_t most_hours = 0;  // of those in which it was active
};

struct ConversationRequests {
  std::vector<RequestRecord> requests;  // in the order they arrived
  bool has_earlier = false;
};

}  // namespace sluice::store
