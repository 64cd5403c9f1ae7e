#pragma once

#include <functional>
#include <set>
#include <unordered_map>

#include "sluice/routing/plan.hpp"
#include "sluice/savings/warming_policy.hpp"

namespace sluice::savings {

// The refreshes that the daemon would have sent between recorded turns, on simulated time.
class RefreshReplay {
 public:
  static constexpr std::size_t most_waiting = 100'000;

  struct Refresh {
    RequestRecord row;  // as it would have been recorded
    const config::Route* route = nullptr;
    config::ModelPtr model;
  };
  struct Turn {
    const RequestRecord& request;
    const routing::Plan& plan;
    const config::ModelPtr& model;
    const AttemptRecord& attempt;
    routing::CacheEntry entry;
  };
  struct Renewal {
    std::uint64_t thread = 0;
    routing::CacheEntry entry;
  };
  // False if the limits leave no room for it.
  using Admit = std::function<bool(const Refresh&)>;

  explicit RefreshReplay(bool is_on) : is_on_(is_on) {}

  bool buys_long(const RequestRecord& request, const routing::Plan& plan, const config::Model& model,
                 TimePoint now);
  void note_turn(const Turn& turn, const SeenTurn& seen);
  void cancel(std::uint64_t thread);

  TimePoint next_due() const { return due_.empty() ? never : due_.begin()->first; }
  std::optional<Renewal> run_next(const Admit& admit);

 private:
  struct Waiting {
    Refresh refresh;
    WarmingTerms terms;
    IdlePrompt prompt;
  };

  bool is_on_;
  WarmingPolicy policy_;
  std::unordered_map<std::uint64_t, Waiting> waiting_;  // by thread
  std::set<std::pair<TimePoint, std::uint64_t>> due_;
};

}  // namespace sluice::savings
