#pragma once

#include "sluice/core/json_value.hpp"
#include "sluice/core/record.hpp"
#include "sluice/store/report.hpp"

namespace sluice::admin {

// Objects that several responses share. The figures have the same field names as in a report.
JsonValue json_of(const store::Figures& figures);
JsonValue json_of(const Savings& saved);
JsonValue json_of(const Caller& caller);

}  // namespace sluice::admin
