#pragma once

#include <optional>

#include "sluice/core/headers.hpp"
#include "sluice/core/time.hpp"

namespace sluice::wire {

// How long a throttled response asks its caller to wait: from retry-after-ms, retry-after, or the
// reset time of whichever rate limit is used up.
std::optional<Duration> requested_wait(const Headers& headers, WallTime now);

}  // namespace sluice::wire
