#include "sluice/admin/story.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "../request_json.hpp"
#include "sluice/admin/conversation_list.hpp"
#include "sluice/admin/query.hpp"
#include "sluice/core/text.hpp"

namespace sluice::admin {
namespace {

std::vector<store::Conversation> conversations_named(store::LedgerClient& ledger, const std::string& id,
                                                     const std::string& user) {
  constexpr std::int64_t most_users_named = 10;
  std::vector<store::Conversation> found;
  if (id.empty()) return found;
  ledger.each_conversation({.id = id, .user = user, .most = most_users_named},
                           [&](const store::Conversation& one) { found.push_back(one); });
  return found;
}

// The log and the reports give a subagent's own id. It is looked for among the latest requests.
std::vector<store::Conversation> conversations_with_subagent(store::LedgerClient& ledger,
                                                             const StoryTerms& terms) {
  store::Search search{.equal = {{store::ReportKey::agent, terms.id}}, .most_found = 1};
  if (!terms.user.empty()) search.equal.emplace_back(store::ReportKey::user, terms.user);
  const std::vector<RequestRecord> requests = ledger.search(search).requests;
  if (requests.empty()) return {};
  return conversations_named(ledger, requests[0].caller.parent, requests[0].caller.user);
}

store::Conversation find_conversation(store::LedgerClient& ledger, const StoryTerms& terms) {
  std::vector<store::Conversation> found = conversations_named(ledger, terms.id, terms.user);
  if (found.empty()) found = conversations_with_subagent(ledger, terms);
  if (found.size() == 1) return found.front();
  const std::string id = printable(terms.id, Caller::longest_name);
  if (found.empty()) {
    throw BadInput(fmt::format(R"(There is no conversation "{}". Take an id from the list.)", id));
  }
  std::vector<std::string> users;
  std::ranges::transform(found, std::back_inserter(users), &store::Conversation::user);
  throw BadInput(fmt::format(R"(Several users have a conversation "{}". Give one as {}user: {}.)", id,
                             terms.option_prefix, join(users)));
}

// A conversation may be one of subagents alone, if its parent does not go through Sluice.
std::optional<std::size_t> fullest_of(const std::vector<RequestRecord>& requests) {
  const auto fullest = std::ranges::max_element(requests, {}, [](const RequestRecord& request) {
    return std::tuple(request.context.total() > 0, request.role() == RequestRole::turn, request.input(),
                      request.context.total());
  });
  if (fullest == requests.end() || fullest->context.total() == 0) return std::nullopt;
  return fullest - requests.begin();
}

JsonValue row_json(const RequestRecord& request) {
  const AttemptRecord& last = request.last_attempt();
  return JsonValue::object({{"id", request.id},
                            {"arrived", request.arrived},
                            {"agent", request.caller.agent},
                            {"role", request_role_names.at(static_cast<std::size_t>(request.role()))},
                            {"route", request.route},
                            {"asked_model", request.asked_model},
                            {"model", last.model},
                            {"status", request.status},
                            {"outcome", request.outcome},
                            {"waited_ms", request.waited},
                            {"took_ms", request.took},
                            {"input_tokens", last.usage.input},
                            {"cached_tokens", last.usage.cached},
                            {"output_tokens", last.usage.output},
                            {"cost_usd", request.cost()}})
      .add_members_of(causes_json(request));
}

}  // namespace

Story read_story(store::LedgerClient& ledger, const StoryTerms& terms, const Calendar& calendar,
                 WallTime now) {
  const Period period =
      read_period({.until = terms.until, .option_prefix = terms.option_prefix}, calendar, now);
  Story story{.conversation = find_conversation(ledger, terms)};
  store::ConversationRequests found =
      ledger.requests_of(story.conversation, {period.end(calendar), terms.most_requests, terms.most_hours});
  story.requests = std::move(found.requests);
  story.has_earlier = found.has_earlier;
  story.events = find_events(story.requests);
  story.cost_shares = cost_shares(story.requests);
  story.fullest = fullest_of(story.requests);
  story.unused_tools = unused_tools(story.requests);
  return story;
}

JsonValue Story::json() const {
  const auto event_json = [&](const Event& event) {
    return JsonValue::object({{"kind", event.kind_name()},
                              {"request", requests[event.request].id},
                              {"text", event.text},
                              {"cost_usd", event.cost}});
  };
  const auto share_json = [](const CostShare& share) {
    return JsonValue::object({{"part", share.part}, {"tool", share.tool}, {"cost_usd", share.cost}});
  };
  const auto tool_json = [](const ToolSize& tool) {
    return JsonValue::object({{"tool", tool.name}, {"tokens", tool.tokens}});
  };
  return JsonValue::object({{"conversation", json_of(conversation)},
                            {"events", JsonValue::array(events, event_json)},
                            {"cost_shares", JsonValue::array(cost_shares, share_json)},
                            {"fullest", fullest ? JsonValue(requests[*fullest].id) : JsonValue(nullptr)},
                            {"unused_tools", JsonValue::array(unused_tools, tool_json)},
                            {"has_earlier", has_earlier},
                            {"rows", JsonValue::array(requests, row_json)}});
}

}  // namespace sluice::admin
