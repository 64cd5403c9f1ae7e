#pragma once

#include <map>
#include <random>

#include "sluice/core/provider_error.hpp"

namespace sluice::simulation {

// The same numbers from the same seed with any standard library, which its distributions do not promise.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t below(std::uint64_t limit) { return engine_() % limit; }
  bool one_in(std::uint64_t count) { return below(count) == 0; }
  double fraction() { return static_cast<double>(below(1000)) / 1000; }
  Duration up_to(Duration longest) { return Duration(below(static_cast<std::uint64_t>(longest.count()))); }

 private:
  std::mt19937_64 engine_;
};

// How the providers behave: mostly well, with outages and storms of 429s that last minutes.
class Providers {
 public:
  struct Call {
    Duration takes{};
    std::optional<ProviderError> fault;
  };

  Call call(const std::string& model, TimePoint now, Random& random) {
    Period& period = periods_[model];
    if (now >= period.ends && random.one_in(150))
      period = {random.one_in(2) ? ProviderErrorKind::unavailable : ProviderErrorKind::throttled,
                now + random.up_to(5min)};
    if (now < period.ends)
      return {random.up_to(300ms), ProviderError{.kind = period.kind, .retry_after = random.up_to(20s)}};
    if (random.one_in(200)) return {120s, ProviderError{.kind = ProviderErrorKind::timed_out}};
    if (random.one_in(400)) return {100ms, ProviderError{.kind = ProviderErrorKind::key_refused}};
    return {random.up_to(40s), std::nullopt};
  }

 private:
  struct Period {
    ProviderErrorKind kind = ProviderErrorKind::unavailable;
    TimePoint ends;
  };

  std::map<std::string, Period> periods_;
};

}  // namespace sluice::simulation
