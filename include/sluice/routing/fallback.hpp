#pragma once

#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "sluice/config/config.hpp"
#include "sluice/core/provider_error.hpp"

namespace sluice::routing {

// What all callers have learnt about a model.
struct Standing {
  enum class State : std::uint8_t { ready, resting, breaker_open, being_probed };

  State state = State::ready;
  TimePoint ready_at;    // when resting or open
  bool demoted = false;  // its key or name was refused lately, so it goes last
};

// One request's way along its chain: what to try next, and what to say when nothing is left.
// Models are named by their position in the chain.
class Fallback {
 public:
  struct Try {
    std::vector<std::size_t> models;  // the best first
    TimePoint reconsider_at = never;  // when another model may be back, should these keep it waiting
  };
  struct Sleep {
    TimePoint until;
    bool for_probe = false;  // a probe's end may be reason to wake early
  };
  struct GiveUp {};
  using Step = std::variant<Try, Sleep, GiveUp>;

  Fallback(config::Chain chain, const config::Policy& policy, TimePoint arrived);

  const config::Chain& chain() const { return chain_; }
  TimePoint last_start() const { return arrived_ + policy_->deadline; }
  // Whether the next attempt at it would follow a failure of its own, and so adds load to a sick model.
  bool is_retry(std::size_t model) const;
  bool needs_new_connection(std::size_t model) const { return entries_[model].met_stale_connection; }

  // Puts it before the others that are as ready.
  void prefer(std::size_t model) { preferred_ = model; }

  // `wait_left` is what remains of max_wait; `jitter` is random, from 0 to 1.
  Step next(std::span<const Standing> standings, TimePoint now, Duration wait_left, double jitter);

  struct Circumstances {
    bool translated = false;
    bool has_another_key = false;
  };
  void record(std::size_t model, ProviderError fault, Circumstances circumstances, TimePoint now,
              double jitter);
  // The models of the last Try kept the request waiting, so those that failed before need not yield to them.
  void note_wait() { has_waited_ = true; }
  bool is_out(std::size_t model) const { return entries_[model].out; }
  void drop(std::size_t model) { entries_[model].out = true; }
  void drop_over_budget(std::size_t model, Failure refusal);
  // No model of the chain could be afforded.
  bool is_over_budget() const;

  // The error that the client can best act on.
  Failure give_up(std::span<const Standing> standings, TimePoint now) const;
  std::optional<Failure> overflow() const;
  // "a: HTTP 529; b: no output in 20s"
  std::string history(bool with_provider_words = true) const;

 private:
  struct Entry {
    std::int64_t pass = 0;
    std::size_t keys_tried = 0;  // in this pass
    TimePoint not_before;
    bool out = false;
    bool met_stale_connection = false;
    std::optional<ProviderErrorKind> last_fault;
    std::optional<Failure> over_budget;
  };
  struct FailedAttempt {
    std::size_t model;
    ProviderError fault;
    bool translated;
  };

  Step rest(std::span<const Standing> standings, TimePoint now, Duration wait_left, double jitter) const;
  const FailedAttempt* first_of(ProviderErrorKind kind) const;
  std::optional<Failure> passing_failure(std::span<const Standing> standings, TimePoint now) const;
  Failure rejection(const FailedAttempt& attempt) const;

  config::Chain chain_;
  const config::Policy* policy_;
  TimePoint arrived_;
  std::vector<Entry> entries_;
  std::vector<FailedAttempt> attempts_;
  std::size_t preferred_ = 0;
  bool rejected_for_good_ = false;
  bool has_waited_ = false;
};

}  // namespace sluice::routing
