#pragma once

#include <array>
#include <map>
#include <optional>

#include "sluice/admin/period.hpp"
#include "sluice/core/json_value.hpp"
#include "sluice/store/ledger_client.hpp"

namespace sluice::admin {

inline constexpr std::array<std::string_view, 6> conversation_filters{"user",  "team",    "workspace",
                                                                      "route", "persona", "key"};
inline constexpr std::array<std::string_view, 2> conversation_orders{"recent", "cost"};

// A list as it is asked for, on the command line or in a URL. What is left out is empty.
struct ConversationTerms {
  std::string since;
  std::string until;
  std::string month;
  std::map<std::string, std::string, std::less<>> only;  // by the names of conversation_filters
  std::string order;
  std::string_view option_prefix;  // put before an option's name in an error message
  std::size_t most_listed = 0;
  std::int64_t most_read = 0;  // of those that ended last
};

// The conversations that had a request in a period. Their figures are whole, not only the period's.
struct ConversationList {
  struct Medians {
    std::optional<Money> cost;  // of those whose cost is known
    std::optional<std::int64_t> turns;
    std::optional<Duration> length;
  };

  std::vector<store::Conversation> listed;
  // These four are of all that were read.
  std::int64_t count = 0;
  std::int64_t unpriced_requests = 0;
  Money cost;
  Medians medians;
  bool is_cut = false;      // more than most_read fit the terms
  bool is_partial = false;  // requests from before an upgrade are still being added

  JsonValue json() const;
};

// Throws BadInput.
ConversationList list_conversations(store::LedgerClient& ledger, const ConversationTerms& terms,
                                    const Calendar& calendar, WallTime now);

JsonValue json_of(const store::Conversation& conversation);

}  // namespace sluice::admin
