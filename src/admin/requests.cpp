#include <fmt/format.h>

#include "json_of.hpp"
#include "sluice/admin/readings.hpp"
#include "sluice/core/text.hpp"
#include "why.hpp"

namespace sluice::admin {
namespace {

constexpr std::int64_t longest_page = 500;

Query read_query(std::string_view encoded) {
  std::vector<std::string_view> parameters{"text", "only", "before", "limit"};
  parameters.insert(parameters.end(), store::report_key_names.begin(), store::report_key_names.end());
  std::erase(parameters, "hour");
  return {encoded, parameters};
}

store::Search read_search(const Query& query) {
  store::Search search{.text = query["text"]};
  for (const std::string_view name : store::report_key_names) {
    if (name != "day" && !query[name].empty())
      search.equal.emplace_back(store::parse_report_key(name).value(), query[name]);
  }
  if (const std::string kind = query["only"]; !kind.empty())
    search.kind =
        static_cast<store::RequestKind>(one_of(kind, store::request_kind_names, "only: unknown kind"));
  if (const std::string day = query["day"]; !day.empty()) {
    search.day = parse_day(day);
    if (!search.day) throw BadInput("day: expected a date such as 2026-11-30");
  }
  if (const std::string before = query["before"]; !before.empty()) {
    search.before = parse_integer(before);
    if (search.before < 1) throw BadInput("before: expected the `next` of an earlier answer");
  }
  if (const std::string limit = query["limit"]; !limit.empty()) {
    const std::int64_t most = parse_integer(limit).value_or(0);
    if (most < 1 || most > longest_page) throw BadInput(fmt::format("limit: expected 1 to {}", longest_page));
    search.most_found = static_cast<std::size_t>(most);
  }
  return search;
}

JsonValue attempt_json(const AttemptRecord& attempt) {
  return JsonValue::object({{"model", attempt.model},
                            {"provider", attempt.provider},
                            {"outcome", attempt.outcome},
                            {"hedge", attempt.hedge},
                            {"started_ms", attempt.started},
                            {"waited_ms", attempt.waited},
                            {"took_ms", attempt.took},
                            {"input_tokens", attempt.usage.input},
                            {"cached_tokens", attempt.usage.cached},
                            {"cache_write_tokens", attempt.usage.cache_write},
                            {"output_tokens", attempt.usage.output},
                            {"reasoning_tokens", attempt.usage.reasoning},
                            {"estimated", attempt.estimated},
                            {"cost_usd", attempt.cost}});
}

// As in a report, the cost is unknown only if none of the tokens used has a price.
std::optional<Money> cost_of(const RequestRecord& request) {
  Money cost;
  bool any_unpriced = false;
  for (const AttemptRecord& attempt : request.attempts) {
    cost += attempt.cost.value_or(Money());
    any_unpriced |= !attempt.cost && attempt.usage.total() > 0;
  }
  return any_unpriced && cost == Money() ? std::nullopt : std::optional(cost);
}

JsonValue miss_json(const CacheMiss& miss) {
  if (miss.cause.empty()) return nullptr;
  return JsonValue::object({{"cause", miss.cause},
                            {"tokens", miss.tokens},
                            {"cost_usd", miss.cost},
                            {"is_after_pause", miss.after_pause}});
}

JsonValue request_json(const config::Config& config, const RequestRecord& request) {
  return json_of(request.caller)
      .with({{"id", request.id},
             {"arrived", request.arrived},
             {"dialect", request.dialect},
             {"asked_model", request.asked_model},
             {"route", request.route},
             {"streamed", request.streamed},
             {"status", request.status},
             {"outcome", request.outcome},
             {"finish", request.finish},
             {"waited_ms", request.waited},
             {"first_output_ms", request.first_output},
             {"took_ms", request.took},
             {"cost_usd", cost_of(request)},
             {"cache_miss", miss_json(request.cache_miss)},
             {"stage", request.turn.stage},
             {"saved", json_of(request.saved)},
             {"loop_repeats", request.loop_repeats},
             {"restrictions", split_list(request.protection.restrictions, '\n')},
             {"secrets", split_list(request.protection.secrets, '\n')},
             {"attempts", JsonValue::array(request.attempts, attempt_json)},
             {"why", why_routed(config, request)}});
}

}  // namespace

std::string requests_json(const Sources& sources, std::string_view query) {
  store::Search search = read_search(read_query(query));
  if (sources.only_user) search.equal.emplace_back(store::ReportKey::user, *sources.only_user);
  const store::SearchResult found = sources.ledger.search(search);
  const auto describe = [&](const RequestRecord& request) { return request_json(sources.config, request); };
  return JsonValue::object({{"requests", JsonValue::array(found.requests, describe)},
                            {"next", found.next},
                            {"searched_to", found.searched_to}})
      .text();
}

}  // namespace sluice::admin
