#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sluice/dialect/request.hpp"
#include "sluice/limits/admission.hpp"
#include "sluice/routing/fallback.hpp"
#include "sluice/routing/plan.hpp"

namespace sluice::limits {

// Decides which model a request tries next: it drops the models that cannot serve the request or cannot be
// afforded, and moves to an over_budget chain when no model is affordable. The daemon and `sluice replay`
// both run it. It reads no clock, and names a model by its position in chain().
class ModelSelector {
 public:
  // The plan and the request must outlive it.
  ModelSelector(const routing::Plan& plan, const dialect::RequestSummary& request,
                std::span<const Scope> caller_scopes, TimePoint arrived);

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
  Option option_for(const config::Model& model) const;
  std::vector<Option> options_for(std::span<const std::size_t> positions) const;

  void drop_over_budget(std::size_t position, const Shortfall& shortfall);
  // If every model that could serve was unaffordable, and a spent budget names an over_budget chain, makes
  // that the current chain and lets the claim overdraw. A request moves only once.
  bool move_to_over_budget_chain(Claim& claim);

  // The error for a request that has no model left.
  Failure give_up(std::span<const routing::Standing> standings, Moment now, const Calendar& calendar) const;

 private:
  struct Unaffordable {
    std::size_t position;
    Shortfall shortfall;
  };

  void drop_unfit_models();

  const routing::Plan& plan_;
  const dialect::RequestSummary& request_;
  TimePoint arrived_;
  bool caller_has_money_budget_;
  routing::Fallback fallback_;
  // The one furthest down the chain. It is usually the cheapest, so its figures say how much is missing.
  std::optional<Unaffordable> last_unaffordable_;
  const config::Chain* over_budget_chain_ = nullptr;
};

}  // namespace sluice::limits
