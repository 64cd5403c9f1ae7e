#pragma once

#include <array>
#include <optional>
#include <string>

#include "sluice/config/config.hpp"
#include "sluice/core/provider_error.hpp"
#include "sluice/core/recent_map.hpp"
#include "sluice/core/record.hpp"
#include "sluice/limits/bucket.hpp"
#include "sluice/limits/budget.hpp"

namespace sluice::limits {

// Something that an operator should hear of.
struct Alarm {
  enum class Topic : std::uint8_t { budget, provider, loop };

  Topic topic = Topic::budget;
  std::string subject;  // alarms with the same one are the same news
  std::string text;
  Duration repeat_after{};
};

// From 80% on. Each stage is news once in a budget's period, and again after the budget is raised.
std::optional<Alarm> budget_alarm(std::string_view scope, const Balance& balance, Day today);
// For a request that the budget could not afford.
Alarm shortfall_alarm(std::string_view scope, const Balance& balance, std::int64_t needed, Day today);
// `down_for` is how long the model's breaker has been open, if it is.
std::optional<Alarm> provider_error_alarm(const config::Model& model, const ProviderError& fault,
                                          std::optional<Duration> down_for,
                                          const config::AlertSettings& settings);
// News once for each conversation, and again if it is stopped.
Alarm loop_alarm(const Caller& caller, std::int64_t repeats, bool stopped,
                 const config::AlertSettings& settings);

// Holds back repeats and floods. Callers choose their workspaces' names, so each topic has an allowance
// of its own. Not thread-safe; time is an argument.
class AlarmFilter {
 public:
  static constexpr Bucket::Shape allowance{{2, 1min}, 10};

  // One that is held back for a flood is still news when it next comes.
  bool admits(const Alarm& alarm, TimePoint now);

 private:
  RecentMap<std::uint64_t, TimePoint> quiet_until_{10'000};
  std::array<Bucket, 3> buckets_;
};

}  // namespace sluice::limits
