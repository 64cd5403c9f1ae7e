#pragma once

#include <functional>

#include "sluice/config/config.hpp"
#include "sluice/core/period.hpp"
#include "sluice/replay/comparison.hpp"
#include "sluice/store/ledger_client.hpp"

namespace sluice::replay {

// Told of every few thousand rows.
using Progress = std::function<void(std::int64_t done, std::int64_t total)>;

// Runs the ledger's traffic through `policy` on simulated time. `current` is the config of the ledger's
// daemon.
Comparison compare(store::LedgerClient& ledger, const config::Config& current, const Period& period,
                   config::Config policy, const Progress& progress = {});

}  // namespace sluice::replay
