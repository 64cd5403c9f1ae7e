#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sluice {

using namespace std::chrono_literals;

using Duration = std::chrono::nanoseconds;
using Clock = std::chrono::steady_clock;
using TimePoint = Clock::time_point;
using WallClock = std::chrono::system_clock;
using WallTime = WallClock::time_point;

inline constexpr TimePoint never = TimePoint::max();

// Ten years. Longer spans are refused, so that adding one to a time cannot overflow.
inline constexpr Duration longest_duration = std::chrono::hours(24 * 3653);

// "250ms", "1.5s", "2min", "1h", "30d", several in a row ("6m0s"), or "0".
std::optional<Duration> parse_duration(std::string_view text);

std::optional<Duration> from_seconds(double seconds);
double to_seconds(Duration duration);
std::int64_t to_milliseconds(Duration duration);

// For people: "250ms", "1.5s", "2min".
std::string format_duration(Duration duration);

}  // namespace sluice
