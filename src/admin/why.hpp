#pragma once

#include "json_of.hpp"
#include "sluice/config/config.hpp"

namespace sluice::admin {

// Why a past request took its route. The ledger keeps the facts but not the reasons, so the router is asked
// again, under the config in force. Null for a request that was never routed.
JsonValue why_routed(const config::Config& config, const RequestRecord& request);

}  // namespace sluice::admin
