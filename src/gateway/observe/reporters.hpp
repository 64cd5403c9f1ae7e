#pragma once

#include "courier.hpp"
#include "sluice/limits/alarms.hpp"
#include "sluice/telemetry/metrics.hpp"

namespace sluice::gateway {

// Posts alarms as messages that Slack takes, from any loop.
class Webhook {
 public:
  void raise(const MailboxPtr& to, const limits::Alarm& alarm);
  std::int64_t dropped() const { return courier_.dropped(); }

 private:
  std::mutex mutex_;
  limits::AlarmFilter filter_;
  Courier courier_;
};

// All that tells the outside how Sluice is doing.
struct Reporters {
  // Keeps a place among the labels' values for each name in it.
  void expect_names_of(const config::Config& config);

  telemetry::Metrics metrics;
  // Set before the loops run.
  std::function<std::vector<telemetry::Reading>()> read_tool_servers;
  Courier spans;
  Webhook webhook;
  std::atomic<std::int64_t> open_requests = 0;
  std::atomic<int> open_scrapes = 0;
  std::atomic<bool> last_reload_failed = false;
};

}  // namespace sluice::gateway
