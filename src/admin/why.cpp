#include "why.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sluice/routing/plan.hpp"
#include "sluice/routing/skipped_models.hpp"
#include "sluice/routing/stage.hpp"

namespace sluice::admin {
namespace {

// Headers are not recorded, but those that the route requires must have matched. A glob matches itself.
Headers headers_of(const RequestRecord& request, const config::Route* route) {
  Headers headers;
  headers.add("X-Failover-Chain", request.demand.failover_chain);
  headers.add("X-Provider-Route", request.demand.provider_route);
  if (route == nullptr) return headers;
  for (const auto& [name, patterns] : route->match.headers)
    headers.add(name, patterns.empty() ? "" : patterns.front());
  return headers;
}

std::vector<JsonValue> conditions_of(const routing::Plan& plan, const Caller& caller) {
  std::vector<JsonValue> conditions;
  if (plan.route == nullptr) return conditions;
  const auto add = [&](const std::string& fact, const std::vector<std::string>& patterns,
                       const JsonValue& value) {
    if (!patterns.empty())
      conditions.push_back(JsonValue::object({{"fact", fact}, {"patterns", patterns}, {"value", value}}));
  };
  const config::Route::Match& match = plan.route->match;
  add("model", match.model, plan.model_name);
  add("persona", match.persona, caller.persona);
  add("task", match.task, caller.task);
  add("workspace", match.workspace, caller.workspace);
  add("user", match.user, caller.user);
  add("team", match.team, caller.team);
  add("repository", match.repository, caller.repository);
  std::vector<std::string> stages;
  std::ranges::transform(match.stage, std::back_inserter(stages),
                         [](auto stage) { return std::string(name_of(stage)); });
  add("stage", stages, name_of(plan.stage));
  if (match.share) add("share", {fmt::format("{:g}%", 100 * match.share->size)}, caller.agent);
  // The value that a route requires of a header may be a secret.
  for (const auto& header : match.headers) {
    conditions.push_back(JsonValue::object(
        {{"fact", "header " + header.first}, {"patterns", std::vector<std::string>{}}, {"value", nullptr}}));
  }
  return conditions;
}

Result<routing::Plan> plan_again(const config::Config& config, const RequestRecord& request,
                                 const config::Route* route, std::vector<std::string>& steps) {
  const Headers headers = headers_of(request, route);
  routing::PlanRequest asked{.model = request.asked_model,
                             .caller = request.caller,
                             .headers = headers,
                             .restrictions = routing::restrictions_of_row(config, request),
                             .stage = routing::stage_of(request)};
  Result<routing::Plan> plan = routing::make_plan(config, asked, &steps);
  // A conversation keeps the route of an earlier stage until a move pays. Its row says so, if it has reasons.
  const std::vector<PassedOver> skipped = request.reasons.passed_over_models();
  if (!request.reasons.chain.empty() &&
      std::ranges::count(skipped, PassedOver::Reason::stage, &PassedOver::reason) == 0)
    return plan;
  for (const auto stage : {config::Stage::exploring, config::Stage::editing, config::Stage::stuck}) {
    if (plan && plan->route == route) break;
    steps = {fmt::format("the conversation keeps the stage {} for now", name_of(stage))};
    asked.stage = stage;
    plan = routing::make_plan(config, asked, &steps);
  }
  return plan;
}

}  // namespace

JsonValue why_routed(const config::Config& config, const RequestRecord& request) {
  if (request.is_tool_call() || request.is_refresh() || (request.route.empty() && request.attempts.empty()))
    return nullptr;
  const auto named = std::ranges::find(config.routes, request.route, &config::Route::name);
  const config::Route* const route = named == config.routes.end() ? nullptr : &*named;
  std::vector<std::string> steps;
  const auto plan = plan_again(config, request, route, steps);
  const std::string& chain = request.reasons.chain;
  const bool is_current = plan && plan->route == route && (route != nullptr || request.route.empty()) &&
                          (chain.empty() || chain == routing::recorded_chain(*plan));
  const routing::Plan shown = is_current ? *plan : routing::Plan{};
  if (!is_current) steps.clear();
  return JsonValue::object({{"is_current", is_current},
                            {"conditions", conditions_of(shown, request.caller)},
                            {"steps", steps},
                            {"chain", routing::model_names(shown.chain)}});
}

}  // namespace sluice::admin
