#pragma once

#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "sluice/config/config.hpp"
#include "sluice/core/reasons.hpp"
#include "sluice/routing/attempt_history.hpp"

namespace sluice::routing {

inline constexpr double no_jitter = 0;

// The order in which one request tries the models of a chain, with its retries and back-offs.
// Models are named by their position in the chain.
class Fallback {
 public:
  struct Try {
    std::vector<std::size_t> models;  // the best first
    TimePoint reconsider_at = never;  // if still queued then, ask again: another model may be ready
  };
  struct Sleep {
    TimePoint until;
    bool for_probe = false;  // wake early if a breaker's probe ends
    std::size_t model = 0;   // that will be ready first
  };
  struct GiveUp {};
  using Step = std::variant<Try, Sleep, GiveUp>;

  Fallback(config::Chain chain, const config::Policy& policy, TimePoint arrived);

  const config::Chain& chain() const { return chain_; }
  TimePoint last_start() const { return arrived_ + policy_->deadline; }
  // Whether the next attempt at it would follow a failure of its own, and so adds load to a sick model.
  bool is_retry(std::size_t model) const;
  bool needs_new_connection(std::size_t model) const { return entries_[model].met_stale_connection; }

  // Puts its model before the others that are as ready.
  void prefer(std::size_t model) { preferred_ = model; }

  // `wait_left` is what remains of max_wait; `jitter` is random, from 0 to 1.
  Step next(std::span<const Standing> standings, TimePoint now, Duration wait_left, double jitter);

  struct Circumstances {
    bool translated = false;
    bool has_another_key = false;
    bool repair_loses_content = false;
  };
  void record(std::size_t model, ProviderError error, Circumstances circumstances, TimePoint now,
              double jitter);
  // The models of the last Try kept the request waiting. So the next Try does not put failed models last.
  void note_wait() { has_waited_ = true; }
  bool is_out(std::size_t model) const { return entries_[model].out; }
  void drop(std::size_t model) { entries_[model].out = true; }
  // For a model that cannot serve this request. The client is told the reason if no other model can either.
  void drop_unsupported(std::size_t model, std::string reason);
  void drop_over_budget(std::size_t model);
  // No model of the chain could be afforded.
  bool is_over_budget() const;

  // The error that the client can best act on. `over_budget` is used if no model could even be called.
  Failure give_up(std::span<const Standing> standings, TimePoint now,
                  std::optional<Failure> over_budget) const;
  std::optional<Failure> overflow() const;

  // Why a model was not the one to be tried, when `chosen` was. With none chosen, that is the chain's size.
  PassedOver why_not(std::size_t model, const Standing& standing, std::size_t chosen) const;

 private:
  struct Entry {
    std::size_t group = 0;  // the position of its model's first deployment
    std::int64_t pass = 0;
    std::size_t keys_tried = 0;  // in this pass
    TimePoint not_before;
    bool out = false;
    bool met_stale_connection = false;
    std::optional<ProviderErrorKind> last_error;
    bool over_budget = false;
    bool is_disabled = false;
  };

  void record_rejection(std::size_t model, bool translated);
  Step sleep_or_give_up(std::span<const Standing> standings, TimePoint now, Duration wait_left,
                        double jitter) const;

  config::Chain chain_;
  const config::Policy* policy_;
  TimePoint arrived_;
  std::vector<Entry> entries_;
  AttemptHistory history_;
  std::size_t preferred_ = 0;
  bool rejection_is_final_ = false;
  bool has_passed_a_bound_ = false;
  bool has_waited_ = false;
};

}  // namespace sluice::routing
