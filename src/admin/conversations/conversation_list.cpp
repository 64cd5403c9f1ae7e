#include "sluice/admin/conversation_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "sluice/admin/query.hpp"

namespace sluice::admin {
namespace {

using store::Conversation;

store::ConversationQuery query_for(const ConversationTerms& terms, const Calendar& calendar, WallTime now) {
  const auto filter = [&](std::string_view name) {
    const auto found = terms.only.find(name);
    return found == terms.only.end() ? "" : found->second;
  };
  const Period period =
      read_period({terms.since, terms.until, terms.month, "7d", terms.option_prefix}, calendar, now);
  return {.user = filter("user"),
          .key = filter("key"),
          .team = filter("team"),
          .workspace = filter("workspace"),
          .persona = filter("persona"),
          .route = filter("route"),
          .since = period.start(calendar),
          .until = period.end(calendar),
          .most = terms.most_read + 1};
}

// Of an even number, the mean of the two in the middle.
std::optional<std::int64_t> median_of(std::vector<std::int64_t>& values) {
  if (values.empty()) return std::nullopt;
  const auto upper = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, upper);
  return values.size() % 2 == 1 ? *upper : std::midpoint(*std::max_element(values.begin(), upper), *upper);
}

bool is_dearer(const Conversation& a, const Conversation& b) {
  return std::tie(a.priced_cost, a.ended) > std::tie(b.priced_cost, b.ended);
}

// `dearest` is a heap, with the cheapest on top.
void keep_if_dear(std::vector<Conversation>& dearest, const Conversation& conversation, std::size_t most) {
  if (dearest.size() == most) {
    if (!is_dearer(conversation, dearest.front())) return;
    std::ranges::pop_heap(dearest, is_dearer);
    dearest.pop_back();
  }
  dearest.push_back(conversation);
  std::ranges::push_heap(dearest, is_dearer);
}

}  // namespace

ConversationList list_conversations(store::LedgerClient& ledger, const ConversationTerms& terms,
                                    const Calendar& calendar, WallTime now) {
  const std::string order_error = fmt::format("{}order: unknown order", terms.option_prefix);
  const bool is_by_cost = !terms.order.empty() && one_of(terms.order, conversation_orders, order_error) == 1;
  ConversationList list;
  std::vector<std::int64_t> costs;
  std::vector<std::int64_t> turns;
  std::vector<std::int64_t> lengths;
  ledger.each_conversation(query_for(terms, calendar, now), [&](const Conversation& conversation) {
    list.is_cut = list.count == terms.most_read;
    if (list.is_cut) return;
    ++list.count;
    list.unpriced_requests += conversation.unpriced;
    list.cost += conversation.priced_cost;
    if (const auto cost = conversation.cost()) costs.push_back(cost->nanos());
    turns.push_back(conversation.turns);
    lengths.push_back(conversation.length().count());
    if (is_by_cost) {
      keep_if_dear(list.listed, conversation, terms.most_listed);
    } else if (list.listed.size() < terms.most_listed) {
      list.listed.push_back(conversation);
    }
  });
  if (is_by_cost) std::ranges::sort_heap(list.listed, is_dearer);
  if (const auto cost = median_of(costs)) list.medians.cost = Money::from_nanos(*cost);
  if (const auto length = median_of(lengths)) list.medians.length = Duration(*length);
  list.medians.turns = median_of(turns);
  list.is_partial = ledger.has_ungrouped_requests();
  return list;
}

JsonValue json_of(const Conversation& conversation) {
  return JsonValue::object({{"agent", conversation.id},
                            {"user", conversation.user},
                            {"key", conversation.key},
                            {"team", conversation.team},
                            {"workspace", conversation.workspace},
                            {"persona", conversation.persona},
                            {"started", conversation.started},
                            {"ended", conversation.ended},
                            {"length_ms", conversation.length()},
                            {"requests", conversation.requests},
                            {"turns", conversation.turns},
                            {"failed", conversation.failed},
                            {"unpriced_requests", conversation.unpriced},
                            {"largest_input_tokens", conversation.largest_input},
                            {"cost_usd", conversation.cost()}});
}

JsonValue ConversationList::json() const {
  return JsonValue::object(
      {{"rows", JsonValue::array(listed, [](const Conversation& one) { return json_of(one); })},
       {"count", count},
       {"unpriced_requests", unpriced_requests},
       {"cost_usd", cost},
       {"median", JsonValue::object(
                      {{"cost_usd", medians.cost}, {"turns", medians.turns}, {"length_ms", medians.length}})},
       {"is_cut", is_cut},
       {"is_partial", is_partial}});
}

}  // namespace sluice::admin
