#include "json_of.hpp"
#include "sluice/admin/readings.hpp"
#include "sluice/savings/conversation_replay.hpp"
#include "sluice/savings/recorded_turn.hpp"

namespace sluice::admin {

namespace {

using std::chrono::days;

// Replays each answer on its own model, under keep_warm: auto and no limits.
class WarmingEstimate {
 public:
  explicit WarmingEstimate(const config::Catalogue& catalogue) : catalogue_(catalogue) {
    policy_.keep_warm.mode = config::KeepWarm::Mode::automatic;
  }

  void add(const RequestRecord& request) {
    run_until(request.arrived);
    if (request.attempts.empty()) return;
    const AttemptRecord& attempt = request.attempts.back();
    cost_ += attempt.cost.value_or(Money());
    if (request.is_refresh()) {
      conversations_.note_recorded_refresh(request);
      saving_ += attempt.cost.value_or(Money());
      return;
    }
    const config::ModelPtr model = attempt.rates ? savings::deployment_of(attempt, catalogue_) : nullptr;
    if (!attempt.rates || !model || !savings::was_at(attempt, *model)) return;
    const routing::Plan plan{.policy = &policy_, .chain = {model}};
    const Usage warmed =
        conversations_.answer(request, plan, model, savings::simulated(request.arrived) + attempt.started);
    saving_ += cost_of(attempt.usage, *attempt.rates) - cost_of(warmed, *attempt.rates);
  }

  void run_until(WallTime time) {
    while (conversations_.next_refresh() <= savings::simulated(time)) {
      conversations_.run_next_refresh([this](const savings::RefreshReplay::Refresh& refresh) {
        saving_ = saving_ - refresh.row.attempts.back().cost.value_or(Money());
        return true;
      });
    }
  }

  Money cost() const { return cost_; }
  Money saving() const { return saving_; }

 private:
  const config::Catalogue& catalogue_;
  config::Policy policy_;
  savings::ConversationReplay conversations_{catalogue_, true};
  Money cost_;
  Money saving_;
};

}  // namespace

// It reads every row, so a busy gateway gets fewer days than a week.
std::string warming_json(const Sources& sources, std::string_view query) {
  const Query no_parameters(query, {});
  const Day today = sources.today();
  Day since = std::max(today - days(6), sources.ledger.detail_since().value_or(Day::min()));
  while (since <= today && sources.ledger.count_requests(since, today) > most_rows_reported) since += days(1);

  WarmingEstimate estimate(sources.config.catalogue);
  sources.ledger.each_arrival(since, today, [&](const RequestRecord& request) { estimate.add(request); });
  estimate.run_until(sources.now);
  return JsonValue::object(
             {{"is_on", sources.config.defaults.keep_warm.mode == config::KeepWarm::Mode::automatic},
              {"days", (today - since).count() + 1},
              {"cost_usd", estimate.cost()},
              {"would_save_usd", estimate.saving()}})
      .text();
}

}  // namespace sluice::admin
