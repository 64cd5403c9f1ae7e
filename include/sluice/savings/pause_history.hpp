#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "sluice/core/time.hpp"
#include "sluice/core/usage.hpp"

namespace sluice::savings {

// The chances of the pause after one kind of turn. It is timed from when that turn was sent.
class PauseForecast {
 public:
  PauseForecast() = default;
  // Each has a value for every multiple of `step`, from 0.
  PauseForecast(Duration step, std::vector<double> lasting, std::vector<double> reused)
      : step_(step), lasting_(std::move(lasting)), reused_(std::move(reused)) {}

  double chance_to_last(Duration time) const { return at(lasting_, time); }
  // The share of the prompt that a turn which has come by then is expected to send again.
  double reused_by(Duration time) const { return at(reused_, time); }
  Duration horizon() const { return step_ * (lasting_.size() - 1); }

 private:
  double at(const std::vector<double>& values, Duration time) const;

  Duration step_{};
  std::vector<double> lasting_;
  std::vector<double> reused_;
};

struct TrafficForecast {
  PauseForecast for_person;
  PauseForecast for_tool;
  double share_for_tool = 0;  // of turns
  double growth = 0;          // the share of a turn's prompt that no earlier turn sent
};

struct SeenTurn {
  std::uint64_t thread = 0;
  TimePoint sent;
  Tokens cacheable = 0;
  Tokens reused = 0;  // of what the thread's last turn left in the cache, whether or not it was still there
  bool awaits_tool = false;
  bool may_be_followed = false;
};

// How long conversations pause between turns, at models with one cache lifetime. Until it has seen some, it
// assumes a typical agent. A pause that is still open counts only for as long as it has lasted (the
// Kaplan-Meier estimate), so a busy moment is not taken for many conversations that have ended.
class PauseHistory {
 public:
  static constexpr std::size_t most_open = 20'000;

  explicit PauseHistory(Duration lifetime) : step_(lifetime / steps_per_lifetime) {}

  void note(const SeenTurn& turn, TimePoint now);
  const TrafficForecast& forecast(TimePoint now);

 private:
  static constexpr std::size_t steps_per_lifetime = 5;
  static constexpr std::size_t steps = 720;  // twelve hours, for a lifetime of five minutes

  // Pauses by the step in which they ended. The last element is for those that outlasted all steps.
  struct Counts {
    std::array<double, steps + 1> ended{};
    std::array<double, steps + 1> reused{};
  };
  struct OpenPause {
    TimePoint since;
    Tokens cacheable = 0;
    bool awaits_tool = false;
  };
  using OpenCounts = std::array<double, steps + 1>;

  std::size_t step_of(Duration pause) const;
  void close(const OpenPause& pause, std::size_t step, Tokens reused);
  void halve_if_full();
  void update_forecast(TimePoint now);
  PauseForecast forecast_for(bool awaits_tool, const OpenCounts& open) const;

  Duration step_;
  std::array<Counts, 2> closed_;  // by `awaits_tool`
  std::unordered_map<std::uint64_t, OpenPause> open_;
  double turns_ = 0;
  double tool_turns_ = 0;
  double tokens_ = 0;
  double new_tokens_ = 0;
  TrafficForecast forecast_;
  TimePoint stale_at_ = TimePoint::min();
};

}  // namespace sluice::savings
