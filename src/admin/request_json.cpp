#include "request_json.hpp"

#include "json_of.hpp"
#include "sluice/admin/context_view.hpp"
#include "sluice/core/text.hpp"
#include "why.hpp"

namespace sluice::admin {
namespace {

JsonValue text_or_null(const std::string& text) {
  return text.empty() ? JsonValue(nullptr) : JsonValue(text);
}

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
                            {"cost_usd", attempt.cost},
                            {"error", text_or_null(attempt.error)}});
}

JsonValue miss_json(const CacheMiss& miss) {
  if (miss.cause.empty()) return nullptr;
  return JsonValue::object({{"cause", miss.cause},
                            {"tokens", miss.tokens},
                            {"cost_usd", miss.cost},
                            {"is_after_pause", miss.after_pause}});
}

JsonValue passed_over_json(const PassedOver& model) {
  return JsonValue::object({{"model", model.model},
                            {"reason", model.reason_name()},
                            {"detail", model.detail},
                            {"text", model.describe()}});
}

JsonValue results_json(const ToolSize& tool) {
  return JsonValue::object({{"tool", tool.name}, {"tokens", tool.tokens}, {"calls", tool.calls}});
}

}  // namespace

JsonValue causes_json(const RequestRecord& request) {
  const Reasons& reasons = request.reasons;
  const ContextView context(request);
  return JsonValue::object({{"chain", split_list(reasons.chain, '\n')},
                            {"passed_over", JsonValue::array(reasons.passed_over_models(), passed_over_json)},
                            {"waited_for", text_or_null(reasons.waited_for)},
                            {"refusal", text_or_null(reasons.refusal)},
                            {"retry_after_ms", reasons.retry_after},
                            {"cache_miss", miss_json(request.cache_miss)},
                            {"loop_repeats", request.loop_repeats},
                            {"context", context.json()},
                            {"unseen_tokens", context.unseen},
                            {"results_by_tool", JsonValue::array(context.tools, results_json)}});
}

JsonValue request_json(const config::Config& config, const RequestRecord& request) {
  return json_of(request.caller)
      .with({{"id", request.id},
             {"arrived", request.arrived},
             {"conversation", request.is_tool_call() ? "" : request.caller.conversation()},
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
             {"cost_usd", request.cost()},
             {"stage", request.turn.stage},
             {"saved", json_of(request.saved)},
             {"restrictions", split_list(request.protection.restrictions, '\n')},
             {"secrets", split_list(request.protection.secrets, '\n')},
             {"attempts", JsonValue::array(request.attempts, attempt_json)},
             {"why", why_routed(config, request)}})
      .add_members_of(causes_json(request));
}

}  // namespace sluice::admin
