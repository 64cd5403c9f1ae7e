#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>

#include "sluice/store/ledger_client.hpp"

namespace sluice::admin {

enum class ReportFormat : std::uint8_t { table, csv, json };

std::optional<ReportFormat> parse_report_format(std::string_view name);

struct Currency {
  std::string code;  // "CNY"
  Money per_usd;
};

struct ReportStyle {
  ReportFormat format = ReportFormat::table;
  std::optional<Currency> currency;
  std::string baseline_name = "the baseline model";
};

// Runs a report and writes it as its rows arrive. CSV has no place for the summary that is returned.
store::ReportSummary write_report(std::ostream& out, store::LedgerClient& ledger,
                                  const store::ReportQuery& query, const ReportStyle& style);

}  // namespace sluice::admin
