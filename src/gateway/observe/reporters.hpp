#pragma once

#include <atomic>

#include "gateway/observe/alerts.hpp"
#include "gateway/observe/background_poster.hpp"
#include "gateway/observe/run_totals.hpp"
#include "sluice/telemetry/metrics.hpp"

namespace sluice::gateway {

// Where requests are reported: the metrics, the trace collector, the webhook and the runs' totals.
struct Reporters {
  Reporters(const config::Config& config, Admitter& admitter, ModelHealth& health)
      : alerts(admitter, health) {
    expect_names_of(config);
  }

  // Label values are bounded. This reserves one for each name in the config, so that callers cannot crowd it
  // out.
  void expect_names_of(const config::Config& config);

  telemetry::Metrics metrics;
  BackgroundPoster spans;
  Alerts alerts;
  RunTotals runs;
  std::atomic<std::int64_t> open_requests = 0;
};

}  // namespace sluice::gateway
