#include <fmt/format.h>

#include "request_json.hpp"
#include "sluice/admin/period.hpp"
#include "sluice/admin/readings.hpp"
#include "sluice/core/text.hpp"

namespace sluice::admin {
namespace {

constexpr std::int64_t longest_page = 500;

Query read_query(std::string_view encoded) {
  std::vector<std::string_view> parameters{"text", "only", "before", "limit", "since", "until", "month"};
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
  search.most_found = query.limit(search.most_found, longest_page);
  return search;
}

void add_period(const Sources& sources, const Query& query, store::Search& search) {
  const Calendar& calendar = sources.config.calendar;
  const Period period = read_period({query["since"], query["until"], query["month"]}, calendar, sources.now);
  search.since = period.first_day(calendar);
  search.until = period.last_recorded_day(calendar);
  search.arrivals = {period.since_time, period.until_time};
}

}  // namespace

std::string requests_json(const Sources& sources, std::string_view query) {
  const Query given = read_query(query);
  store::Search search = read_search(given);
  add_period(sources, given, search);
  if (sources.only_user) search.equal.emplace_back(store::ReportKey::user, *sources.only_user);
  const store::SearchResult found = sources.ledger.search(search);
  const auto describe = [&](const RequestRecord& request) { return request_json(sources.config, request); };
  return JsonValue::object({{"requests", JsonValue::array(found.requests, describe)},
                            {"next", found.next},
                            {"searched_to", found.searched_to}})
      .text();
}

}  // namespace sluice::admin
