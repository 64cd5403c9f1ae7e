#pragma once

#include "sluice/config/config.hpp"
#include "sluice/core/json_value.hpp"
#include "sluice/core/record.hpp"

namespace sluice::admin {

// The members that explain a request's model and cost, which a conversation's rows have too.
JsonValue causes_json(const RequestRecord& request);

JsonValue request_json(const config::Config& config, const RequestRecord& request);

}  // namespace sluice::admin
