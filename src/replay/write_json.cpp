#include <fmt/format.h>

#include <ostream>

#include "assumptions.hpp"
#include "sluice/core/escape.hpp"
#include "sluice/core/text.hpp"

namespace sluice::replay {
namespace {

std::string members_of(const store::Figures& figures) {
  const auto cost = figures.cost();
  return fmt::format(R"("requests": {}, "input_tokens": {}, "cached_tokens": {}, "output_tokens": {}, )"
                     R"("unpriced_tokens": {}, "cost_usd": {})",
                     figures.requests, figures.input, figures.cached, figures.output, figures.unpriced_tokens,
                     cost ? cost->exact() : "null");
}

std::string rows_of(std::string_view key, const Named<store::Figures>& groups) {
  std::vector<std::string> rows;
  for (const auto& [name, figures] : groups)
    rows.push_back(fmt::format("\n    {{\"{}\": {}, {}}}", key, quote(name), members_of(figures)));
  return '[' + join(rows, ",") + ']';
}

std::string object_of(const Named<std::int64_t>& counts) {
  std::vector<std::string> members;
  for (const auto& [name, count] : counts) members.push_back(fmt::format("{}: {}", quote(name), count));
  return '{' + join(members) + '}';
}

std::string members_of(const Tally& tally) {
  return fmt::format(R"({},
  "refused": {}, "delayed": {}, "wait_ms": {}, "longest_wait_ms": {}, "outcomes": {},
  "routes": {},
  "models": {})",
                     members_of(tally.total), tally.refused(), tally.delayed, to_milliseconds(tally.waited),
                     to_milliseconds(tally.longest_wait), object_of(tally.outcomes),
                     rows_of("route", tally.routes), rows_of("model", tally.models));
}

}  // namespace

void write_json(std::ostream& out, const Comparison& comparison) {
  std::vector<std::string> assumptions = assumptions_of(comparison);
  for (std::string& sentence : assumptions) sentence = "\n  " + quote(sentence);
  out << fmt::format(R"({{"actual": {{{}}},
"replayed": {{{},
  "moved": {}, "cold_cache_usd": {}, "refused_by": {}}},
"assumptions": [{}]}}
)",
                     members_of(comparison.actual), members_of(comparison.replayed), comparison.moved,
                     comparison.cold_cache_cost.exact(), object_of(comparison.refused_by),
                     join(assumptions, ","));
}

}  // namespace sluice::replay
