#pragma once

#include "sluice/store/report_writer.hpp"

namespace sluice::store {

ReportSummary write_report_table(std::ostream& out, Books& books, const ReportQuery& query,
                                 const ReportStyle& style);

}  // namespace sluice::store
