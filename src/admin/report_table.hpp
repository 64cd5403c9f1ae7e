#pragma once

#include "sluice/admin/report_writer.hpp"

namespace sluice::admin {

store::ReportSummary write_report_table(std::ostream& out, store::LedgerClient& ledger,
                                        const store::ReportQuery& query, const ReportStyle& style);

}  // namespace sluice::admin
