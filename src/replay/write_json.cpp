#include <ostream>

#include "assumptions.hpp"
#include "sluice/core/json_value.hpp"

namespace sluice::replay {
namespace {

JsonValue figures_json(const store::Figures& figures) {
  return JsonValue::object({{"requests", figures.requests},
                            {"input_tokens", figures.input},
                            {"cached_tokens", figures.cached},
                            {"output_tokens", figures.output},
                            {"unpriced_tokens", figures.unpriced_tokens},
                            {"cost_usd", figures.cost()}});
}

JsonValue groups_json(std::string_view key, const Named<store::Figures>& groups) {
  JsonValue rows = JsonValue::array();
  for (const auto& [name, figures] : groups)
    rows.push_back(JsonValue::object({{key, name}}).add_members_of(figures_json(figures)));
  return rows;
}

JsonValue counts_json(const Named<std::int64_t>& counts) {
  JsonValue object = JsonValue::object();
  for (const auto& [name, count] : counts) object.add(name, count);
  return object;
}

JsonValue tally_json(const Tally& tally) {
  return figures_json(tally.total)
      .with({{"refused", tally.refused()},
             {"delayed", tally.delayed},
             {"wait_ms", to_milliseconds(tally.waited)},
             {"longest_wait_ms", to_milliseconds(tally.longest_wait)},
             {"refreshes", tally.refreshes.requests},
             {"refresh_usd", tally.refreshes.priced_cost},
             {"outcomes", counts_json(tally.outcomes)},
             {"routes", groups_json("route", tally.routes)},
             {"models", groups_json("model", tally.models)}});
}

}  // namespace

void write_json(std::ostream& out, const Comparison& comparison) {
  const JsonValue replayed = tally_json(comparison.replayed)
                                 .with({{"moved", comparison.moved},
                                        {"cold_cache_usd", comparison.cold_cache_cost},
                                        {"refused_by", counts_json(comparison.refused_by)}});
  const JsonValue report = JsonValue::object({{"actual", tally_json(comparison.actual)},
                                              {"replayed", replayed},
                                              {"assumptions", assumptions_of(comparison)}});
  out << report.indented() << '\n';
}

}  // namespace sluice::replay
