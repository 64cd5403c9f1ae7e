#pragma once

#include "sluice/config/config.hpp"
#include "sluice/core/json_value.hpp"
#include "sluice/core/record.hpp"

namespace sluice::admin {

JsonValue request_json(const config::Config& config, const RequestRecord& request);

}  // namespace sluice::admin
