#pragma once

#include <functional>

#include "../sql/sql.hpp"
#include "sluice/store/report.hpp"

namespace sluice::store {

enum class Merging : std::uint8_t { by_keys, none };

ReportSummary run_report(Database& database, const Calendar& calendar, const ReportQuery& query,
                         Merging merging, const std::function<void(const ReportRow&)>& visit);

}  // namespace sluice::store
