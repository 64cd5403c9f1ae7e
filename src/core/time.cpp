#include "sluice/core/time.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "sluice/core/text.hpp"

namespace sluice {
namespace {

struct Unit {
  std::string_view name;
  double seconds;
};

constexpr auto units = std::to_array<Unit>({{"ms", 0.001},
                                            {"s", 1},
                                            {"sec", 1},
                                            {"secs", 1},
                                            {"second", 1},
                                            {"seconds", 1},
                                            {"m", 60},
                                            {"min", 60},
                                            {"mins", 60},
                                            {"minute", 60},
                                            {"minutes", 60},
                                            {"h", 3600},
                                            {"hr", 3600},
                                            {"hour", 3600},
                                            {"hours", 3600},
                                            {"d", 86400},
                                            {"day", 86400},
                                            {"days", 86400}});

}  // namespace

std::optional<Duration> parse_duration(std::string_view text) {
  text = trim(text);
  if (text == "0") return Duration::zero();
  if (text.empty()) return std::nullopt;
  double seconds = 0;
  while (!text.empty()) {
    double amount = 0;
    const auto [rest, error] =
        std::from_chars(text.data(), text.data() + text.size(), amount, std::chars_format::fixed);
    if (error != std::errc{} || amount < 0) return std::nullopt;
    text = trim(text.substr(static_cast<std::size_t>(rest - text.data())));
    const auto* unit =
        std::ranges::find(units, text.substr(0, text.find_first_of(" .0123456789")), &Unit::name);
    if (unit == units.end()) return std::nullopt;
    seconds += amount * unit->seconds;
    text = trim(text.substr(unit->name.size()));
  }
  return from_seconds(seconds);
}

std::optional<Duration> from_seconds(double seconds) {
  if (!std::isfinite(seconds) || seconds < 0 || seconds > to_seconds(longest_duration)) return std::nullopt;
  return Duration(std::llround(seconds * 1e9));
}

double to_seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

std::int64_t to_milliseconds(Duration duration) {
  return std::chrono::round<std::chrono::milliseconds>(duration).count();
}

std::string format_duration(Duration duration) {
  if (duration < 1s) return fmt::format("{}ms", to_milliseconds(duration));
  if (duration < 2min) return fmt::format("{:.3g}s", to_seconds(duration));
  if (duration < 2h) return fmt::format("{:.3g}min", to_seconds(duration) / 60);
  return fmt::format("{:.4g}h", to_seconds(duration) / 3600);
}

}  // namespace sluice
