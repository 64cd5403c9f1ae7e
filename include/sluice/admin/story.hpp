#pragma once

#include <optional>

#include "sluice/admin/context_view.hpp"
#include "sluice/admin/cost_shares.hpp"
#include "sluice/admin/events.hpp"
#include "sluice/store/ledger_client.hpp"

namespace sluice::admin {

// One conversation as it is asked for.
struct StoryTerms {
  std::string id;
  std::string user;  // may be empty, unless several users have a conversation of that id
  std::string until;
  std::string_view option_prefix;  // put before an option's name in an error message
  std::size_t most_requests = 0;
  std::size_t most_hours = 0;
};

// A conversation with its requests, and what they show.
struct Story {
  store::Conversation conversation;
  std::vector<RequestRecord> requests;
  bool has_earlier = false;  // the window leaves out some that the ledger has
  std::vector<Event> events;
  std::vector<CostShare> cost_shares;
  std::optional<std::size_t> fullest;  // the position of the turn with the largest input
  std::vector<ToolSize> unused_tools;

  JsonValue json() const;
};

// Throws BadInput if there is no such conversation.
Story read_story(store::LedgerClient& ledger, const StoryTerms& terms, const Calendar& calendar,
                 WallTime now);

}  // namespace sluice::admin
