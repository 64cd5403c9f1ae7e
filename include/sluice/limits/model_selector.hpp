#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "sluice/dialect/request.hpp"
#include "sluice/limits/admission.hpp"
#include "sluice/routing/fallback.hpp"
#include "sluice/routing/plan.hpp"
#include "sluice/routing/skipped_models.hpp"

namespace sluice::limits {

// Decides which model a request tries next, and drops the models that cannot serve it or cannot be afforded.
// While no model is affordable it moves through stages: the plan's chain, an over_budget chain, and then each
// of the two with lower output caps. The daemon and `sluice replay` both run it. It reads no clock, and names
// a model by its position in chain().
class ModelSelector {
 public:
  // With less room than this beside its thinking, an agent's answer is likely to be cut in the middle.
  static constexpr Tokens least_fitted_cap = 16'384;

  // The plan and the request must outlive it.
  ModelSelector(const routing::Plan& plan, const dialect::RequestSummary& request,
                std::span<const Scope> caller_scopes, TimePoint arrived, WallTime priced_at);

  // The retries and the order of the current chain.
  routing::Fallback& fallback() { return fallback_; }
  const routing::Fallback& fallback() const { return fallback_; }
  const config::Chain& chain() const { return fallback_.chain(); }
  const config::Model& model(std::size_t position) const { return *chain()[position]; }

  // What is left of max_wait.
  Duration wait_left(Duration waited) const;
  // When a wait for admission that begins at `since` must end.
  TimePoint give_up_at(TimePoint since, Duration waited) const;

  // What to ask admission for, in order to call these models.
  Option option_at(std::size_t position) const;
  std::vector<Option> options_for(std::span<const std::size_t> positions) const;
  // Set if the model is to be called with a lower cap than the request's.
  std::optional<Tokens> fitted_cap(std::size_t position) const;

  // A budget cannot cover the model. This lowers its cap if the stage allows that, and otherwise drops it.
  void note_shortfall(std::size_t position, const Shortfall& shortfall);
  // If every model that could serve was unaffordable, begins the next stage, and sets whether the claim may
  // overdraw. Returns false if there is none.
  bool move_to_next_stage(Claim& claim);

  // Notes why the models before `chosen` were not tried. With none chosen, that is the chain's size. `limit`
  // is the one that the request queued at, if any.
  void note_choice(std::size_t chosen, std::span<const routing::Standing> standings,
                   std::string_view limit = {});
  const routing::SkippedModels& skipped() const { return skipped_; }

  // The error for a request that has no model left.
  Failure give_up(std::span<const routing::Standing> standings, Moment now, const Calendar& calendar) const;

 private:
  struct Unaffordable {
    std::size_t position;
    Shortfall shortfall;
  };

  void drop_unfit_models();
  // Whether to take it at once if the one before it has no room.
  bool is_as_good(const config::Model& later, const config::Model& earlier) const;
  bool lower_cap(std::size_t position, const Balance& balance);
  void begin_stage(bool overdraws, Claim& claim);

  const routing::Plan& plan_;
  const dialect::RequestSummary& request_;
  TimePoint arrived_;
  WallTime priced_at_;
  bool caller_has_money_budget_;
  routing::Fallback fallback_;
  routing::SkippedModels skipped_;
  // The one furthest down the chain. It is usually the cheapest, so its figures say how much is missing.
  std::optional<Unaffordable> last_unaffordable_;
  config::Chain over_budget_chain_;
  bool lowers_caps_ = false;
  std::map<std::size_t, Tokens> fitted_caps_;  // by position
};

}  // namespace sluice::limits
