#include "sluice/admin/report_writer.hpp"

#include <ostream>

#include "report_table.hpp"
#include "sluice/core/json_value.hpp"
#include "sluice/core/text.hpp"

namespace sluice::admin {
namespace {

// One figure as CSV and JSON give it: an exact decimal, or nothing if it is unknown.
struct Field {
  std::string name;
  std::optional<std::string> number;
};

std::vector<Field> fields_of(const store::Figures& figures, const store::ReportQuery& query,
                             const ReportStyle& style) {
  std::vector<Field> fields{{"requests", std::to_string(figures.requests)},
                            {"failed", std::to_string(figures.failed)},
                            {"estimated_requests", std::to_string(figures.estimated_requests)},
                            {"unpriced_requests", std::to_string(figures.unpriced_requests)},
                            {"input_tokens", std::to_string(figures.input)},
                            {"cached_tokens", std::to_string(figures.cached)},
                            {"output_tokens", std::to_string(figures.output)},
                            {"unpriced_tokens", std::to_string(figures.unpriced_tokens)}};
  const auto add_amount = [&](const std::string& name, std::optional<Money> usd) {
    fields.push_back({name + "_usd", usd ? std::optional(usd->exact()) : std::nullopt});
    if (!style.currency || equals_ignoring_case(style.currency->code, "usd")) return;
    fields.push_back({name + '_' + to_lower(style.currency->code),
                      usd ? std::optional(usd->times(style.currency->per_usd).exact()) : std::nullopt});
  };
  add_amount("cost", figures.cost());
  if (query.baseline) add_amount("baseline", figures.baseline);
  if (query.groups_by(store::ReportKey::cache_miss)) {
    fields.push_back({"missed_tokens", std::to_string(figures.missed_tokens)});
    add_amount("miss_cost", figures.miss_cost);
  }
  // A script may read CSV by position, so its columns stay as they are.
  if (style.format == ReportFormat::json) {
    if (query.baseline) add_amount("priced_baseline", figures.priced_baseline);
    add_amount("saved", figures.saved.total());
    add_amount("saved_by_marks", figures.saved.marks);
    add_amount("saved_by_routing", figures.saved.routing);
    add_amount("saved_by_warming", figures.saved.net_warming());
    add_amount("warming_cost", figures.saved.warming_cost);
  }
  return fields;
}

// A spreadsheet runs a cell that begins like a formula even if it is quoted, but not after an apostrophe.
// Where the list separator is a semicolon or a tab, it begins a cell after each of those too.
std::string csv_text(std::string_view text) {
  constexpr std::string_view formula_starts = "=+-@";
  constexpr std::string_view cell_breaks = ";\t\r\n";
  std::string cell;
  bool at_start = true;
  for (const char c : text) {
    if (at_start && formula_starts.find(c) != std::string_view::npos) cell += '\'';
    at_start = cell_breaks.find(c) != std::string_view::npos || (at_start && (c == ' ' || c == '"'));
    cell.append(c == '"' ? 2 : 1, c);
  }
  return cell.find_first_of(",\";\t\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

store::ReportSummary write_csv(std::ostream& out, store::LedgerClient& ledger,
                               const store::ReportQuery& query, const ReportStyle& style) {
  std::vector<std::string> titles;
  titles.reserve(query.by.size());
  for (const store::ReportKey key : query.by) titles.emplace_back(name_of(key));
  for (const Field& field : fields_of({}, query, style)) titles.push_back(csv_text(field.name));
  out << join(titles, ",") << "\r\n";

  const auto write_row = [&](const store::ReportRow& row) {
    std::vector<std::string> cells;
    cells.reserve(titles.size());
    for (const std::string& key : row.keys) cells.push_back(csv_text(key));
    for (const Field& field : fields_of(row.figures, query, style))
      cells.push_back(field.number.value_or(""));
    out << join(cells, ",") << "\r\n";
  };
  const store::ReportSummary summary = ledger.report(query, write_row);
  if (query.by.empty()) write_row({.figures = summary.total});
  return summary;
}

std::string json_object(const store::ReportRow& row, const store::ReportQuery& query,
                        const ReportStyle& style) {
  JsonValue object = JsonValue::object();
  for (std::size_t i = 0; i < row.keys.size(); ++i) object.add(name_of(query.by[i]), row.keys[i]);
  for (const Field& field : fields_of(row.figures, query, style))
    object.add(field.name, JsonValue::raw(field.number.value_or("null")));
  return object.spaced();
}

// A report may have millions of rows, so each is written as it is read.
store::ReportSummary write_json(std::ostream& out, store::LedgerClient& ledger,
                                const store::ReportQuery& query, const ReportStyle& style) {
  out << R"({"rows": [)";
  std::string_view separator = "\n  ";
  const store::ReportSummary summary = ledger.report(query, [&](const store::ReportRow& row) {
    out << separator << json_object(row, query, style);
    separator = ",\n  ";
  });
  out << "\n], \"total\": " << json_object({.figures = summary.total}, query, style);
  if (summary.detail_since) out << R"(, "detail_since": )" << JsonValue(*summary.detail_since).text();
  out << "}\n";
  return summary;
}

}  // namespace

std::optional<ReportFormat> parse_report_format(std::string_view name) {
  if (name == "table") return ReportFormat::table;
  if (name == "csv") return ReportFormat::csv;
  if (name == "json") return ReportFormat::json;
  return std::nullopt;
}

store::ReportSummary write_report(std::ostream& out, store::LedgerClient& ledger,
                                  const store::ReportQuery& query, const ReportStyle& style) {
  if (style.format == ReportFormat::csv) return write_csv(out, ledger, query, style);
  if (style.format == ReportFormat::json) return write_json(out, ledger, query, style);
  return write_report_table(out, ledger, query, style);
}

}  // namespace sluice::admin
