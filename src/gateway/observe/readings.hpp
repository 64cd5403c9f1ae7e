#pragma once

#include <vector>

#include "gateway/cluster/cluster_link.hpp"
#include "gateway/observe/reporters.hpp"
#include "gateway/reasoning/reasoning_store.hpp"
#include "gateway/warming/cache_warmer.hpp"
#include "sluice/mcp/hub.hpp"

namespace sluice::gateway {

// The metrics that are read from the gateway's parts at each scrape, instead of being counted as things
// happen.
using Readings = std::vector<telemetry::Reading>;

void add_readings(Readings& readings, const Reporters& reporters);
void add_readings(Readings& readings, const store::Ledger& ledger);
void add_readings(Readings& readings, const ReasoningStore& reasoning);
void add_readings(Readings& readings, CacheWarmer::Holdings held);
void add_readings(Readings& readings, Admitter& admitter);
void add_readings(Readings& readings, ModelHealth& health, const config::Chain& models);
void add_readings(Readings& readings, const mcp::Hub& hub);
// `link` is null on a single node.
void add_readings(Readings& readings, const ClusterLink* link);
void add_reload_readings(Readings& readings, std::uint64_t reloads, bool last_failed);

}  // namespace sluice::gateway
