#pragma once

#include <functional>

#include "sluice/store/report.hpp"
#include "sqlite.hpp"

namespace sluice::store {

ReportSummary run_report(Database& database, const Calendar& calendar, const ReportQuery& query,
                         const std::function<void(const ReportRow&)>& visit);

}  // namespace sluice::store
