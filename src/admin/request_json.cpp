#include "request_json.hpp"

#include "json_of.hpp"
#include "sluice/core/text.hpp"
#include "why.hpp"

namespace sluice::admin {
namespace {

JsonValue attempt_json(const AttemptRecord& attempt) {
  return JsonValue::object({{"model", attempt.model},
                            {"provider", attempt.provider},
                            {"outcome", attempt.outcome},
                            {"hedge", attempt.hedge},
                            {"started_ms", attempt.started},
                            {"waited_ms", attempt.waited},
                            {"took_ms", attempt.took},
                            {"input_tokens", attempt.usage.input},
                            {"cached_tokens", attempt.usage.cached},
                            {"cache_write_tokens", attempt.usage.cache_write},
                            {"output_tokens", attempt.usage.output},
                            {"reasoning_tokens", attempt.usage.reasoning},
                            {"estimated", attempt.estimated},
                            {"cost_usd", attempt.cost}});
}

// As in a report, the cost is unknown only if none of the tokens used has a price.
std::optional<Money> cost_of(const RequestRecord& request) {
  Money cost;
  bool any_unpriced = false;
  for (const AttemptRecord& attempt : request.attempts) {
    cost += attempt.cost.value_or(Money());
    any_unpriced |= !attempt.cost && attempt.usage.total() > 0;
  }
  return any_unpriced && cost == Money() ? std::nullopt : std::optional(cost);
}

JsonValue miss_json(const CacheMiss& miss) {
  if (miss.cause.empty()) return nullptr;
  return JsonValue::object({{"cause", miss.cause},
                            {"tokens", miss.tokens},
                            {"cost_usd", miss.cost},
                            {"is_after_pause", miss.after_pause}});
}

}  // namespace

JsonValue request_json(const config::Config& config, const RequestRecord& request) {
  return json_of(request.caller)
      .with({{"id", request.id},
             {"arrived", request.arrived},
             {"dialect", request.dialect},
             {"asked_model", request.asked_model},
             {"route", request.route},
             {"streamed", request.streamed},
             {"status", request.status},
             {"outcome", request.outcome},
             {"finish", request.finish},
             {"waited_ms", request.waited},
             {"first_output_ms", request.first_output},
             {"took_ms", request.took},
             {"cost_usd", cost_of(request)},
             {"cache_miss", miss_json(request.cache_miss)},
             {"stage", request.turn.stage},
             {"saved", json_of(request.saved)},
             {"loop_repeats", request.loop_repeats},
             {"restrictions", split_list(request.protection.restrictions, '\n')},
             {"secrets", split_list(request.protection.secrets, '\n')},
             {"attempts", JsonValue::array(request.attempts, attempt_json)},
             {"why", why_routed(config, request)}});
}

}  // namespace sluice::admin
