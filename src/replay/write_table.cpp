#include <fmt/format.h>

#include <algorithm>
#include <ostream>
#include <set>

#include "assumptions.hpp"
#include "sluice/admin/wording.hpp"
#include "sluice/core/text_table.hpp"

namespace sluice::replay {
namespace {

using store::Figures;

constexpr auto right = TextTable::Align::right;
constexpr int places = 4;
constexpr std::size_t most_limits_shown = 10;

std::string dollars(Money money) {
  return "$" + with_thousands(money.display().substr(1));
}

std::string cost_cell(const Figures& figures) {
  const auto cost = figures.cost();
  return cost ? (figures.unpriced_tokens > 0 ? ">" : "") + with_thousands(cost->rounded(places)) : "unknown";
}

std::string change_cell(const Figures& actual, const Figures& replayed) {
  if (actual.unpriced_tokens > 0 || replayed.unpriced_tokens > 0) return "unknown";
  if (actual.priced_cost == replayed.priced_cost) return "0";
  const auto [less, more] = std::minmax(actual.priced_cost, replayed.priced_cost);
  return (less == replayed.priced_cost ? "-" : "+") + with_thousands((more - less).rounded(places));
}

template <class Value>
std::vector<std::string> names_in(const Named<Value>& actual, const Named<Value>& replayed) {
  std::set<std::string> names;
  for (const auto& entry : actual) names.insert(entry.first);
  for (const auto& entry : replayed) names.insert(entry.first);
  return {names.begin(), names.end()};
}

void write_costs(std::ostream& out, const Comparison& comparison, std::string title,
                 Named<Figures> Tally::* groups) {
  const Named<Figures>& before = comparison.actual.*groups;
  const Named<Figures>& after = comparison.replayed.*groups;
  const auto cells = [](std::string name, const Figures& actual, const Figures& replayed) {
    return TextTable::Cells{std::move(name),
                            with_thousands(actual.requests),
                            with_thousands(replayed.requests),
                            cost_cell(actual),
                            cost_cell(replayed),
                            change_cell(actual, replayed)};
  };
  std::vector<std::string> names = names_in(before, after);
  std::ranges::sort(names, {}, [&](const std::string& name) {
    const Money cost = std::max(before.of(name).priced_cost, after.of(name).priced_cost);
    return std::pair(Money() - cost, std::string_view(name));
  });
  TextTable table(out, {{std::move(title)},
                        {"requests", right},
                        {"replayed", right},
                        {"cost USD", right},
                        {"replayed USD", right},
                        {"change", right}});
  for (const std::string& name : names)
    table.add(cells(name.empty() ? "(none)" : name, before.of(name), after.of(name)));
  table.finish(cells("total", comparison.actual.total, comparison.replayed.total));
  out << '\n';
}

void write_service(std::ostream& out, const Tally& actual, const Tally& replayed) {
  const auto mean_wait = [](const Tally& tally) {
    return format_duration(tally.waited / std::max<std::int64_t>(1, tally.delayed));
  };
  TextTable table(out, {{"requests"}, {"actual", right}, {"replayed", right}});
  for (const std::string& outcome : names_in(actual.outcomes, replayed.outcomes)) {
    table.add({(is_refusal(outcome) ? "refused: " : "") + outcome,
               with_thousands(actual.outcomes.of(outcome)), with_thousands(replayed.outcomes.of(outcome))});
  }
  if (actual.refreshes.requests + replayed.refreshes.requests > 0) {
    table.add({"refreshes", with_thousands(actual.refreshes.requests),
               with_thousands(replayed.refreshes.requests)});
    table.add({"their cost USD", cost_cell(actual.refreshes), cost_cell(replayed.refreshes)});
  }
  table.add({"delayed", with_thousands(actual.delayed), with_thousands(replayed.delayed)});
  if (actual.delayed + replayed.delayed > 0) {
    table.add({"their mean wait", mean_wait(actual), mean_wait(replayed)});
    table.add({"longest wait", format_duration(actual.longest_wait), format_duration(replayed.longest_wait)});
  }
  table.finish();
  out << '\n';
}

void write_refusals(std::ostream& out, const Named<std::int64_t>& refused_by) {
  std::vector<std::pair<std::string, std::int64_t>> limits(refused_by.begin(), refused_by.end());
  if (limits.empty()) return;
  std::ranges::sort(
      limits, {}, [](const auto& limit) { return std::pair(-limit.second, std::string_view(limit.first)); });
  TextTable table(out, {{"refused in the replay because"}, {"requests", right}});
  std::int64_t others = 0;
  for (std::size_t i = 0; i < limits.size(); ++i) {
    if (i < most_limits_shown) {
      table.add({limits[i].first, with_thousands(limits[i].second)});
    } else {
      others += limits[i].second;
    }
  }
  if (others > 0) table.add({"other limits", with_thousands(others)});
  table.finish();
  out << '\n';
}

std::string verdict_of(const Figures& actual, const Figures& replayed) {
  if (actual.unpriced_tokens > 0 || replayed.unpriced_tokens > 0)
    return "> and \"unknown\": some tokens are on models with no price, so the costs cannot be compared.";
  const Money before = actual.priced_cost;
  const Money after = replayed.priced_cost;
  if (before == after) return "Simulated: the policy would have cost the same, " + dollars(after) + '.';
  const std::string opening =
      fmt::format("Simulated: the policy would have cost {} instead of {}", dollars(after), dollars(before));
  if (before == Money()) return opening + '.';
  const double ratio = static_cast<double>(after.nanos()) / static_cast<double>(before.nanos());
  return fmt::format("{} ({:+.1f}%).", opening, 100 * (ratio - 1));
}

}  // namespace

void write_table(std::ostream& out, const Comparison& comparison) {
  const Tally& actual = comparison.actual;
  const Tally& replayed = comparison.replayed;
  write_costs(out, comparison, "route", &Tally::routes);
  write_costs(out, comparison, "model", &Tally::models);
  write_service(out, actual, replayed);
  write_refusals(out, comparison.refused_by);

  out << verdict_of(actual.total, replayed.total) << '\n';
  if (const auto lost = actual.outcomes.of("ok") - replayed.outcomes.of("ok"); lost > 0)
    out << "That leaves out " << admin::counted(lost, "request") << " that it would not have answered.\n";
  if (comparison.moved > 0)
    out << "It moves " << admin::counted(comparison.moved, "request") << " to another model.\n";
  if (comparison.cold_cache_cost > Money()) {
    out << "With the same cache hits there, it would have cost "
        << dollars(replayed.total.priced_cost - comparison.cold_cache_cost) << ".\n";
  }
  out << "\nAssumed:\n";
  for (const std::string& sentence : assumptions_of(comparison)) out << "- " << sentence << '\n';
}

}  // namespace sluice::replay
