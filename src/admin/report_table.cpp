#include "report_table.hpp"

#include <fmt/format.h>

#include <ostream>

#include "sluice/admin/wording.hpp"
#include "sluice/core/text_table.hpp"

namespace sluice::admin {
namespace {

// Enough decimals to tell cheap requests apart. Every row uses the same number, so the decimal points align.
constexpr int places = 4;

std::string amount(Money money) {
  const std::string text = money.rounded(places);
  const bool shows_as_free = money > Money() && text == Money().rounded(places);
  return shows_as_free ? "<0.0001" : with_thousands(text);
}

std::string dollars(Money money) {
  if (money < Money()) return "-" + dollars(Money() - money);
  return "$" + with_thousands(money.display().substr(1));
}

// The marks ">" and "~" go before the number, so that the digits stay aligned.
std::string cost_cell(const store::Figures& figures, std::optional<Money> per_usd = std::nullopt) {
  const auto cost = figures.cost();
  if (!cost) return "unknown";
  return fmt::format("{}{}{}", figures.unpriced_tokens > 0 ? ">" : "",
                     figures.estimated_tokens > 0 ? "~" : "",
                     amount(per_usd ? cost->times(*per_usd) : *cost));
}

std::vector<TextTable::Column> columns_for(const store::ReportQuery& query, const ReportStyle& style) {
  std::vector<TextTable::Column> columns;
  columns.reserve(query.by.size());
  for (const store::ReportKey key : query.by) columns.push_back({std::string(name_of(key))});
  if (columns.empty()) columns.emplace_back();  // for the word "total"
  const auto add = [&](std::string title) { columns.push_back({std::move(title), TextTable::Align::right}); };
  for (const char* title : {"requests", "failed", "input", "cached", "output", "cost USD"}) add(title);
  if (style.currency) add("cost " + style.currency->code);
  if (query.baseline) add("baseline USD");
  if (query.groups_by(store::ReportKey::cache_miss)) {
    add("missed tokens");
    add("miss cost USD");
  }
  return columns;
}

TextTable::Cells cells_for(TextTable::Cells cells, const store::Figures& figures,
                           const store::ReportQuery& query, const ReportStyle& style) {
  for (const auto number :
       {figures.requests, figures.failed, figures.input, figures.cached, figures.output}) {
    cells.push_back(with_thousands(number));
  }
  cells.push_back(cost_cell(figures));
  if (style.currency) cells.push_back(cost_cell(figures, style.currency->per_usd));
  if (query.baseline) cells.push_back(amount(figures.baseline));
  if (query.groups_by(store::ReportKey::cache_miss)) {
    cells.push_back(with_thousands(figures.missed_tokens));
    cells.push_back(amount(figures.miss_cost));
  }
  return cells;
}

// A model with no price is not a free one, so its tokens are on neither side.
std::string comparison(const store::Figures& total, std::string_view baseline_name) {
  const bool is_partial = total.unpriced_tokens > 0 && total.cost();
  const Money baseline = is_partial ? total.priced_baseline : total.baseline;
  const std::string opening =
      fmt::format("On {} the {} would have cost {}", baseline_name,
                  is_partial ? "tokens that have a price" : "same tokens", dollars(baseline));
  if (!total.cost() || baseline == Money()) return opening + ".";
  const bool saved = total.priced_cost <= baseline;
  const Money difference = saved ? baseline - total.priced_cost : total.priced_cost - baseline;
  const double percent =
      100.0 * static_cast<double>(difference.nanos()) / static_cast<double>(baseline.nanos());
  return fmt::format("{}: {} {} ({:.1f}%).", opening, saved ? "a saving of" : "this cost more, by",
                     dollars(difference), percent);
}

std::string savings_notes(const Savings& saved) {
  if (saved == Savings{}) return "";
  std::string notes = fmt::format(
      "Sluice's own decisions saved {}: {} by cache marks, {} by warming and {} by routing.\n",
      dollars(saved.total()), dollars(saved.marks), dollars(saved.net_warming()), dollars(saved.routing));
  if (saved.warming_cost > Money()) {
    notes += fmt::format("That is net: keep_warm cost {}, and spared {} of cache writes.\n",
                         dollars(saved.warming_cost), dollars(saved.warming));
  }
  return notes;
}

std::string notes_for(const store::ReportSummary& summary, const store::ReportQuery& query,
                      const ReportStyle& style) {
  const store::Figures& total = summary.total;
  std::string notes;
  if (total.estimated_tokens > 0) {
    notes += fmt::format("~ includes an estimate: the provider did not report all the usage of {}.\n",
                         counted(total.estimated_requests, "request"));
  }
  if (total.unpriced_tokens > 0) {
    notes += fmt::format("> and \"unknown\": the cost leaves out {} tokens of {} on models with no price.\n",
                         with_thousands(total.unpriced_tokens), counted(total.unpriced_requests, "request"));
  }
  if (summary.detail_since) {
    notes += fmt::format(
        "Retention has removed the rows before {}: those days count whole, from their totals{}.\n",
        format_day(*summary.detail_since),
        query.baseline && !query.baseline->long_context.empty() ? ", with no long-context rate" : "");
  }
  notes += savings_notes(total.saved);
  if (query.baseline) notes += comparison(total, style.baseline_name) + '\n';
  return notes;
}

}  // namespace

store::ReportSummary write_report_table(std::ostream& out, store::LedgerClient& ledger,
                                        const store::ReportQuery& query, const ReportStyle& style) {
  TextTable table(out, columns_for(query, style));
  const store::ReportSummary summary = ledger.report(query, [&](const store::ReportRow& row) {
    TextTable::Cells keys = row.keys;
    for (std::string& key : keys) {
      if (key.empty()) key = "(none)";
    }
    table.add(cells_for(std::move(keys), row.figures, query, style));
  });
  TextTable::Cells label{"total"};
  if (!query.by.empty()) label.resize(query.by.size());
  table.finish(cells_for(std::move(label), summary.total, query, style));
  if (const std::string notes = notes_for(summary, query, style); !notes.empty()) out << '\n' << notes;
  return summary;
}

}  // namespace sluice::admin
