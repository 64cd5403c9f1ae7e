#pragma once

#include <functional>
#include <vector>

#include "gateway/http/route_handler.hpp"
#include "sluice/net/blocking_pool.hpp"
#include "sluice/telemetry/metrics.hpp"

namespace sluice::gateway {

// GET /metrics. The text is written on another thread, so that no stream waits for it.
class MetricsHandler final : public RouteHandler {
 public:
  static constexpr std::size_t most_scrapes_at_once = 4;
  using Read = std::function<std::vector<telemetry::Reading>()>;

  // `read` is called on another thread, for each scrape. What it uses must outlive this handler.
  MetricsHandler(telemetry::Metrics& metrics, Read read) : metrics_(metrics), read_(std::move(read)) {}

  bool serves(const RequestContext& context) const override { return context.path == "/metrics"; }
  net::Task<Rejection> handle(const RequestContext& context) override;

 private:
  telemetry::Metrics& metrics_;
  Read read_;
  net::BlockingPool pool_{{.threads = most_scrapes_at_once}};
};

}  // namespace sluice::gateway
