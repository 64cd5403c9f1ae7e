#include "sluice/admin/readings.hpp"

#include "sluice/admin/conversation_list.hpp"
#include "sluice/admin/story.hpp"

namespace sluice::admin {

std::string conversations_json(const Sources& sources, std::string_view query) {
  constexpr std::size_t usual_length = 100;
  constexpr std::int64_t longest_list = 1000;
  constexpr std::int64_t most_read = 250'000;
  std::vector<std::string_view> parameters{"since", "until", "month", "order", "limit"};
  parameters.insert(parameters.end(), conversation_filters.begin(), conversation_filters.end());
  const Query given(query, parameters);
  ConversationTerms terms{.since = given["since"],
                          .until = given["until"],
                          .month = given["month"],
                          .order = given["order"],
                          .most_listed = given.limit(usual_length, longest_list),
                          .most_read = most_read};
  for (const std::string_view name : conversation_filters) terms.only.emplace(name, given[name]);
  if (sources.only_user) terms.only["user"] = *sources.only_user;
  return list_conversations(sources.ledger, terms, sources.config.calendar, sources.now).json().text();
}

std::string story_json(const Sources& sources, const std::string& id, std::string_view query) {
  constexpr std::array<std::string_view, 2> parameters{"user", "until"};
  const Query given(query, parameters);
  const StoryTerms terms{.id = id,
                         .user = sources.only_user.value_or(given["user"]),
                         .until = given["until"],
                         .most_requests = 2000,
                         .most_hours = 100};
  return read_story(sources.ledger, terms, sources.config.calendar, sources.now).json().text();
}

}  // namespace sluice::admin
