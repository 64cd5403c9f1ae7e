#pragma once

#include <optional>

#include "notifier.hpp"
#include "sluice/net/loop_group.hpp"
#include "sluice/net/timer.hpp"

namespace sluice::cli {

// Passes a token through every loop, and tells systemd each time it comes back, so one stuck loop gets
// the daemon restarted. It sets no timer unless $WATCHDOG_USEC asks for it.
// Construct it before the loops run, and destroy it after they have stopped.
class Watchdog {
 public:
  Watchdog(const config::Environment& environment, net::LoopGroup& loops, const Notifier& notifier);

 private:
  void pass_to(std::size_t index);

  net::LoopGroup& loops_;
  const Notifier& notifier_;
  std::optional<Duration> interval_;
  net::Timer next_round_;
};

}  // namespace sluice::cli
