#include "sluice/savings/recorded_turn.hpp"

#include <algorithm>

#include "sluice/core/enum_named.hpp"
#include "sluice/core/text.hpp"
#include "sluice/routing/identity.hpp"

namespace sluice::savings {

dialect::Endpoint endpoint_of(const RequestRecord& request) {
  return {enum_named<Dialect>(request.dialect, dialect_names).value_or(Dialect::openai),
          enum_named<dialect::Operation>(request.demand.operation, dialect::operation_names)
              .value_or(dialect::Operation::converse)};
}

config::ModelPtr deployment_of(const AttemptRecord& attempt, const config::Catalogue& catalogue) {
  config::ModelPtr model = catalogue.find(attempt.model);
  if (!model) return nullptr;
  const auto found = std::ranges::find(model->deployments, attempt.provider,
                                       [](const auto& each) { return each->provider->name; });
  return found == model->deployments.end() ? model : *found;
}

TurnRecord turn_of(const RequestRecord& request) {
  if (request.turn.thread != 0) return request.turn;
  const Caller& caller = request.caller;
  const std::string_view cause = request.cache_miss.cause;
  const bool has_hit = !request.attempts.empty() && request.attempts.back().usage.cached > 0;
  const bool is_side = caller.task == "summary" || caller.task == "compaction";
  const bool has_finished = caller.is_subagent() && request.finish != "tool_calls";
  return {.thread = stable_hash(request.asked_model, routing::conversation_key(caller)),
          .continues = cause.empty() ? has_hit : cause == "expired" || cause == "model_changed",
          .is_side = is_side,
          .may_be_kept_warm = !is_side && !has_finished && caller.persona != "unknown"};
}

}  // namespace sluice::savings
