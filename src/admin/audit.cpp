#include "sluice/admin/audit.hpp"

#include "sluice/admin/period.hpp"
#include "sluice/admin/readings.hpp"

namespace sluice::admin {

WallTime audit_start(std::string_view since, std::string_view option_prefix, const Calendar& calendar,
                     WallTime now) {
  const Period period =
      read_period({.since = since, .usual_span = "30d", .option_prefix = option_prefix}, calendar, now);
  return period.start(calendar);
}

JsonValue json_of(const store::AuditEntry& entry) {
  return JsonValue::object({{"time", entry.author.time},
                            {"actor", entry.author.actor},
                            {"action", entry.action},
                            {"target", entry.target},
                            {"detail", entry.detail}});
}

std::string audit_json(const Sources& sources, std::string_view query) {
  constexpr std::size_t most_entries = 1000;
  constexpr std::array<std::string_view, 1> parameters{"since"};
  const WallTime since =
      audit_start(Query(query, parameters)["since"], "", sources.config.calendar, sources.now);

  std::vector<JsonValue> rows;
  sources.ledger.each_audit_entry(since, most_entries + 1,
                                  [&](const store::AuditEntry& entry) { rows.push_back(json_of(entry)); });
  const bool is_cut = rows.size() > most_entries;
  if (is_cut) rows.erase(rows.begin());
  return JsonValue::object({{"rows", rows}, {"is_cut", is_cut}}).text();
}

}  // namespace sluice::admin
