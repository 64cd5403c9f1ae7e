#include "sluice/savings/refresh_replay.hpp"

#include "sluice/limits/pricing.hpp"
#include "sluice/routing/identity.hpp"
#include "sluice/savings/recorded_turn.hpp"

namespace sluice::savings {

namespace {

WarmingTerms terms_of(const RequestRecord& request, const routing::Plan& plan, const config::Model& model) {
  return warming_terms(plan.policy->keep_warm,
                       {model, endpoint_of(request), request.attempts.back().usage.input,
                        request.turn.refuses_refresh, request.arrived, request.caller.is_subagent()});
}

RequestRecord row_of_refresh(const RefreshReplay::Turn& turn, const IdlePrompt& prompt) {
  const config::Model& model = *turn.model;
  const bool has_output =
      dialect::refresh_style(endpoint_of(turn.request), model) == config::CacheRefresh::one_token;
  AttemptRecord attempt{
      .model = model.name,
      .usage = {
          .input = prompt.cached + prompt.uncached, .cached = prompt.cached, .output = has_output ? 1 : 0}};
  limits::apply_price(attempt, model, {}, turn.request.arrived);
  return {.arrived = turn.request.arrived,
          .caller = turn.request.caller,
          .dialect = turn.request.dialect,
          .route = turn.plan.route == nullptr ? "" : turn.plan.route->name,
          .outcome = "ok",
          .attempts = {std::move(attempt)},
          .demand = {.operation = std::string(RequestRecord::refresh_operation),
                     .estimated_input = prompt.cached + prompt.uncached,
                     .output_cap = dialect::most_refresh_output}};
}

}  // namespace

bool RefreshReplay::buys_long(const RequestRecord& request, const routing::Plan& plan,
                              const config::Model& model, TimePoint now) {
  return policy_.buys_long(terms_of(request, plan, model), now);
}

void RefreshReplay::note_turn(const Turn& turn, const SeenTurn& seen) {
  if (!is_on_) return;
  const TimePoint ended = seen.sent + turn.request.attempts.back().took;
  policy_.note(turn.entry.lifetime, seen, ended);
  cancel(seen.thread);

  const WarmingTerms terms = terms_of(turn.request, turn.plan, *turn.model);
  const auto prompt = idle_prompt(turn.entry, turn.attempt, *turn.model, seen.awaits_tool);
  if (!seen.may_be_followed || !terms.can_refresh || !prompt || ended >= turn.entry.expires() ||
      waiting_.size() == most_waiting)
    return;
  waiting_.emplace(seen.thread,
                   Waiting{{row_of_refresh(turn, *prompt), turn.plan.route, turn.model}, terms, *prompt});
  due_.emplace(prompt->refresh_due(), seen.thread);
}

void RefreshReplay::cancel(std::uint64_t thread) {
  if (const auto waiting = waiting_.extract(thread))
    due_.erase({waiting.mapped().prompt.refresh_due(), thread});
}

std::optional<RefreshReplay::Renewal> RefreshReplay::run_next(const Admit& admit) {
  const auto [now, thread] = due_.extract(due_.begin()).value();
  Waiting& waiting = waiting_.at(thread);
  if (!policy_.is_worth_refreshing(waiting.terms, waiting.prompt, now) || !admit(waiting.refresh)) {
    waiting_.erase(thread);
    return std::nullopt;
  }
  waiting.prompt.entry.last_used = now;
  due_.emplace(waiting.prompt.refresh_due(), thread);
  return Renewal{thread, waiting.prompt.entry};
}

}  // namespace sluice::savings
