#include "watchdog.hpp"

#include <unistd.h>

#include "sluice/core/text.hpp"

namespace sluice::cli {
namespace {

// Leaves room for one ping to be lost and the next to be late.
constexpr int pings_per_timeout = 3;

std::optional<Duration> ping_interval(const config::Environment& environment) {
  using std::chrono::microseconds;
  const std::string_view watched = config::variable(environment, "WATCHDOG_PID");
  if (!watched.empty() && parse_integer(watched) != ::getpid()) return std::nullopt;
  const microseconds timeout(parse_integer(config::variable(environment, "WATCHDOG_USEC")).value_or(0));
  if (timeout <= 0us || timeout > duration_cast<microseconds>(longest_duration)) return std::nullopt;
  return Duration(timeout) / pings_per_timeout;
}

}  // namespace

Watchdog::Watchdog(const config::Environment& environment, net::LoopGroup& loops, const Notifier& notifier)
    : loops_(loops),
      notifier_(notifier),
      interval_(ping_interval(environment)),
      next_round_(loops[0], [this] { pass_to(0); }) {
  if (interval_) next_round_.set(Clock::now() + *interval_);
}

void Watchdog::pass_to(std::size_t index) {
  if (index < loops_.size()) {
    loops_[index].post([this, index] { pass_to(index + 1); });
    return;
  }
  loops_[0].post([this] {
    notifier_.alive();
    next_round_.set(Clock::now() + *interval_);
  });
}

}  // namespace sluice::cli
