#include "sluice/savings/pause_history.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sluice::savings {

namespace {

// What is assumed until traffic shows otherwise. It weighs as much as this many turns: a person is often
// slower than the cache, and a tool seldom is.
struct Assumption {
  double turns;
  double share_outlasting_cache;
};
constexpr Assumption assumed_for_person{12, 0.5};
constexpr Assumption assumed_for_tool{200, 0.03};
constexpr double assumed_turns = assumed_for_person.turns + assumed_for_tool.turns;
constexpr double assumed_growth = 0.035;
constexpr double assumed_reuse = 0.9;

// Older traffic counts half each time that this many turns are counted.
constexpr double most_turns = 50'000;

// The longer a pause has been, the longer it goes on, and a tenth of the long ones never end.
double assumed_to_last(const Assumption& assumed, double lifetimes) {
  const double outlasting = assumed.turns * assumed.share_outlasting_cache;
  if (lifetimes == 0) return assumed.turns;
  return outlasting * (0.1 + 0.9 * std::pow(std::max(lifetimes, 0.8), -0.8));
}

}  // namespace

double PauseForecast::at(const std::vector<double>& values, Duration time) const {
  if (time >= horizon()) return values.back();
  const auto index = static_cast<std::size_t>(time / step_);
  return std::lerp(values[index], values[index + 1], to_seconds(time % step_) / to_seconds(step_));
}

void PauseHistory::note(const SeenTurn& turn, TimePoint now) {
  if (const auto last = open_.extract(turn.thread))
    close(last.mapped(), step_of(turn.sent - last.mapped().since), turn.reused);
  if (!turn.may_be_followed || turn.cacheable == 0) return;

  // This also closes the pauses that have outlasted all steps.
  if (open_.size() >= most_open) forecast(now);
  if (open_.size() >= most_open) return;
  open_.emplace(turn.thread, OpenPause{turn.sent, turn.cacheable, turn.awaits_tool});
  turns_ += 1;
  tool_turns_ += turn.awaits_tool ? 1 : 0;
  tokens_ += static_cast<double>(turn.cacheable);
  new_tokens_ += static_cast<double>(std::max<Tokens>(0, turn.cacheable - turn.reused));
  halve_if_full();
}

const TrafficForecast& PauseHistory::forecast(TimePoint now) {
  if (now >= stale_at_) {
    update_forecast(now);
    stale_at_ = now + step_ / 4;
  }
  return forecast_;
}

std::size_t PauseHistory::step_of(Duration pause) const {
  return std::min(steps, static_cast<std::size_t>(std::max(pause, Duration::zero()) / step_));
}

void PauseHistory::close(const OpenPause& pause, std::size_t step, Tokens reused) {
  Counts& counts = closed_.at(pause.awaits_tool ? 1 : 0);
  counts.ended.at(step) += 1;
  counts.reused.at(step) += std::min(1.0, static_cast<double>(reused) / static_cast<double>(pause.cacheable));
}

void PauseHistory::halve_if_full() {
  if (turns_ < most_turns) return;
  for (double* sum : {&turns_, &tool_turns_, &tokens_, &new_tokens_}) *sum /= 2;
  for (Counts& counts : closed_) {
    for (double& count : counts.ended) count /= 2;
    for (double& count : counts.reused) count /= 2;
  }
}

void PauseHistory::update_forecast(TimePoint now) {
  std::array<OpenCounts, 2> open{};
  std::erase_if(open_, [&](const auto& entry) {
    const OpenPause& pause = entry.second;
    const std::size_t step = step_of(now - pause.since);
    if (step == steps) {
      close(pause, step, 0);
    } else {
      open.at(pause.awaits_tool ? 1 : 0).at(step) += 1;
    }
    return step == steps;
  });
  const double turns = turns_ + assumed_turns;
  const double seen_growth = tokens_ == 0 ? 0 : new_tokens_ / tokens_;
  forecast_ = {.for_person = forecast_for(false, open[0]),
               .for_tool = forecast_for(true, open[1]),
               .share_for_tool = (tool_turns_ + assumed_for_tool.turns) / turns,
               .growth = (seen_growth * turns_ + assumed_growth * assumed_turns) / turns};
}

PauseForecast PauseHistory::forecast_for(bool awaits_tool, const OpenCounts& open) const {
  const Counts& closed = closed_.at(awaits_tool ? 1 : 0);
  const auto assumed_at = [&](std::size_t step) {
    return assumed_to_last(awaits_tool ? assumed_for_tool : assumed_for_person,
                           static_cast<double>(step) / steps_per_lifetime);
  };

  std::vector<double> lasting(steps + 1, 1);
  std::vector<double> reused(steps + 1, 0);
  double seen = std::reduce(closed.ended.begin(), closed.ended.end()) + std::reduce(open.begin(), open.end());
  double assumed = assumed_at(0);
  for (std::size_t step = 0; step < steps; ++step) {
    seen -= open.at(step);
    const double assumed_ends = assumed - assumed_at(step + 1);
    const double chance_of_each = lasting[step] / (seen + assumed);
    lasting[step + 1] = lasting[step] - chance_of_each * (closed.ended.at(step) + assumed_ends);
    reused[step + 1] =
        reused[step] + chance_of_each * (closed.reused.at(step) + assumed_reuse * assumed_ends);
    seen -= closed.ended.at(step);
    assumed -= assumed_ends;
  }
  return {step_, std::move(lasting), std::move(reused)};
}

}  // namespace sluice::savings
