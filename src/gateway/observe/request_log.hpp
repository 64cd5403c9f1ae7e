#pragma once

#include <string>

#include "sluice/core/record.hpp"

namespace sluice::gateway {

// What the log line says beyond the record. Sluice's own words only.
struct LogNotes {
  std::string_view client;  // its address, where trusted_proxies is set
  std::string dropped;
  std::string remark;
  bool over_budget = false;
};

void log_request(const RequestRecord& request, const LogNotes& notes);

}  // namespace sluice::gateway
