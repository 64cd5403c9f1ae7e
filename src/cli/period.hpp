#pragma once

#include <string>

#include "sluice/replay/replay.hpp"

namespace sluice::cli {

// As they were typed; empty where left out.
struct PeriodOptions {
  std::string since;
  std::string until;
  std::string month;
};

// `usual_span` stands for --since when none of the three is given. Throws UsageError.
sluice::replay::Period read_period(const PeriodOptions& options, const Calendar& calendar,
                                   const std::string& usual_span);

}  // namespace sluice::cli
