#include "sluice/routing/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "sluice/config/locations.hpp"
#include "sluice/core/text.hpp"

namespace sluice::routing {
namespace {

using config::Chain;
using config::Config;
using config::ModelPtr;
using config::Route;

constexpr std::size_t longest_failover_chain = 16;

void add_once(Chain& chain, ModelPtr model) {
  if (model &&
      std::ranges::none_of(chain, [&](const ModelPtr& other) { return other->name == model->name; })) {
    chain.push_back(std::move(model));
  }
}

// The name without the last selector that an agent appended, or nothing if it has none.
std::optional<std::string_view> without_selector(const Config& config, std::string_view name) {
  name = trim(name);
  if (name.size() > config::Catalogue::longest_model_name) return std::nullopt;
  for (std::size_t at = name.size(); at-- > 1;) {
    if (any_glob_matches(config.recognition.model_selectors, name.substr(at))) return name.substr(0, at);
  }
  return std::nullopt;
}

// True if a route's pattern asks for the selector itself, as "*:thinking" does.
bool is_routed_by_selector(const Config& config, std::string_view name, std::string_view bare) {
  return std::ranges::any_of(config.routes, [&](const Route& route) {
    return any_glob_matches(route.match.model, name) && !any_glob_matches(route.match.model, bare);
  });
}

std::optional<ResolvedName> resolve_as_written(const Config& config, std::string_view asked) {
  if (std::ranges::count(config.route_models, asked) > 0) return ResolvedName{std::string(asked)};
  auto model = config.catalogue.find_exact(asked);
  if (!model) {
    const std::string loose = config::loose_name(asked);
    const auto routed = std::ranges::find(config.route_models, loose, config::loose_name);
    if (routed != config.route_models.end()) return ResolvedName{*routed};
    model = config.catalogue.find(asked);
  }
  return model ? std::optional(ResolvedName{model->name, model}) : std::nullopt;
}

// A preset forwards such a name only because nothing else takes it.
bool is_last_resort(const ResolvedName& resolved) {
  return resolved.model && !resolved.model->listed && resolved.model->provider->is_last_resort();
}

ModelPtr find_model(const Config& config, std::string_view name) {
  if (auto model = config.catalogue.find(name)) return model;
  const auto bare = without_selector(config, name);
  return bare ? find_model(config, *bare) : nullptr;
}

Failure not_allowed(const Config& config, const config::Key& key, std::string_view name) {
  return {.code = ErrorCode::forbidden,
          .message = fmt::format(R"(The key "{}" may not use the model "{}". It may use: {}.)", key.name,
                                 name, join(usable_names(config, &key))),
          .final = true};
}

// A subagent goes with its parent, so that a trial covers a whole task.
bool is_in_share(const config::Share& share, const Caller& caller) {
  const std::uint64_t family = conversation_key(caller.user, caller.conversation());
  const double point = std::ldexp(static_cast<double>(stable_hash("share", family) >> 12), -52);
  return point >= share.from && point < share.from + share.size;
}

// The first condition of the route that the request does not meet; empty if it meets all.
std::string_view unmet_condition(const Route& route, const PlanRequest& request, const ResolvedName& asked,
                                 bool has_own_chain, bool is_known) {
  const auto fits = [](const std::vector<std::string>& patterns, std::string_view value) {
    return patterns.empty() || any_glob_matches(patterns, value);
  };
  const Route::Match& match = route.match;
  if (!fits(match.model, asked.name) || (match.model.empty() && !is_known && !has_own_chain)) return "model";
  if (!fits(match.persona, request.caller.persona)) return "persona";
  if (!fits(match.task, request.caller.task)) return "task";
  if (!fits(match.workspace, request.caller.workspace)) return "workspace";
  if (!fits(match.user, request.caller.user)) return "user";
  if (!match.team.empty() && (request.caller.team.empty() || !fits(match.team, request.caller.team)))
    return "team";
  if (!match.repository.empty() && !config::is_repository_among(match.repository, request.caller.repository))
    return "repository";
  for (const auto& [name, patterns] : match.headers) {
    if (!request.headers.has(name) || !fits(patterns, request.headers.get(name))) return "header";
  }
  if (!match.stage.empty() && std::ranges::count(match.stage, request.stage) == 0) return "stage";
  if (match.share && !is_in_share(*match.share, request.caller)) return "share of conversations";
  return "";
}

// The chain of a name that only routes define, for a route that has none of its own.
const Chain* builtin_chain(const Config& config, const PlanRequest& request, const ResolvedName& asked) {
  const auto found = std::ranges::find_if(config.routes, [&](const Route& route) {
    return !route.chain.empty() && unmet_condition(route, request, asked, false, true).empty();
  });
  return found != config.routes.end() && found->is_builtin ? &found->chain : nullptr;
}

ModelPtr usual_model(const Config& config, const PlanRequest& request, const ResolvedName& asked) {
  if (asked.model) return asked.model;
  const PlanRequest exploring{.model = request.model, .caller = request.caller, .headers = request.headers};
  for (const Route& route : config.routes) {
    const Route::Match& match = route.match;
    const bool is_for_any_work = match.task.empty() && match.persona.empty() && !match.share;
    if (is_for_any_work && !route.chain.empty() &&
        unmet_condition(route, exploring, asked, false, true).empty())
      return route.chain.front();
  }
  return nullptr;
}

Result<Chain> failover_chain(const Config& config, const PlanRequest& request) {
  Chain chain;
  for (const auto name : split_list(request.headers.get("x-failover-chain"))) {
    if (chain.size() == longest_failover_chain) break;
    auto model = find_model(config, name);
    if (model && !may_use(config, request.key, model->name))
      return not_allowed(config, *request.key, model->name);
    add_once(chain, std::move(model));
  }
  return chain;
}

void prefer_provider(Chain& chain, const Placement& placement) {
  const auto is_named = [&](const ModelPtr& deployment) { return placement.is_named(*deployment); };
  auto front = chain.begin();
  for (auto model = chain.begin(); model != chain.end(); ++model) {
    if (std::ranges::any_of(config::deployments_of({*model}), is_named)) {
      std::rotate(front, model, model + 1);
      ++front;
    }
  }
}

template <class... Arguments>
void add_reason(std::vector<std::string>* reasons, fmt::format_string<Arguments...> text,
                Arguments&&... arguments) {
  if (reasons != nullptr) reasons->push_back(fmt::format(text, std::forward<Arguments>(arguments)...));
}

}  // namespace

std::optional<ResolvedName> resolve_name(const Config& config, std::string_view asked) {
  auto resolved = resolve_as_written(config, asked);
  if (resolved && !is_last_resort(*resolved)) return resolved;
  const auto bare = without_selector(config, asked);
  if (!bare) return resolved;
  if (is_routed_by_selector(config, trim(asked), *bare)) return std::nullopt;
  auto of_bare = resolve_name(config, *bare);
  return resolved && (!of_bare || is_last_resort(*of_bare)) ? resolved : of_bare;
}

Chain first_models(const Config& config, const ResolvedName& resolved) {
  if (resolved.model) return config::deployments_of({resolved.model});
  Chain models;
  for (const config::Route& route : config.routes) {
    if (!route.chain.empty() && any_glob_matches(route.match.model, resolved.name))
      models.push_back(route.chain.front());
  }
  return config::deployments_of(models);
}

std::optional<Tokens> smallest(const Chain& models, std::optional<Tokens> config::Model::* size) {
  std::optional<Tokens> least;
  for (const config::ModelPtr& model : models) {
    const std::optional<Tokens>& tokens = (*model).*size;
    if (tokens && (!least || *tokens < *least)) least = tokens;
  }
  return least;
}

bool may_use(const Config& config, const config::Key* key, std::string_view resolved_name) {
  return key == nullptr || key->models.empty() ||
         std::ranges::any_of(key->models, [&](const std::string& allowed) {
           if (is_glob(allowed)) return glob_matches(allowed, resolved_name);
           const auto resolved = resolve_name(config, allowed);
           return resolved && resolved->name == resolved_name;
         });
}

std::vector<std::string> usable_names(const Config& config, const config::Key* key) {
  std::vector<std::string> names = config.route_models;
  std::ranges::move(config.catalogue.model_names(), std::back_inserter(names));
  std::erase_if(names, [&](const std::string& name) { return !may_use(config, key, name); });
  return names;
}

void apply_default_model(const Config& config, const config::Key* key, const Headers& headers,
                         std::string& model) {
  const std::string_view fallback = trim(headers.get("x-default-model"));
  if (fallback.empty()) return;
  const auto resolved = resolve_name(config, model);
  if (resolved && !is_last_resort(*resolved) && may_use(config, key, resolved->name)) return;
  model = fallback.substr(0, config::Catalogue::longest_model_name);
}

Failure model_not_found(const Config& config, const config::Key* key, std::string_view asked) {
  return {
      .code = ErrorCode::model_not_found,
      .message = fmt::format(R"(There is no model "{}". The closest are: {}. GET /v1/models lists them all.)",
                             printable(asked, 80), join(closest(asked, usable_names(config, key), 3))),
      .final = true};
}

Result<Plan> make_plan(const Config& config, const PlanRequest& request, std::vector<std::string>* reasons) {
  auto own_chain = failover_chain(config, request);
  if (!own_chain) return std::move(own_chain.error());
  auto resolved = resolve_name(config, request.model);
  const bool is_known = resolved.has_value();
  // An unknown name sent with X-Failover-Chain takes the name of the chain's first model. Otherwise it would
  // bypass that model's route, and the route's budget.
  if (!is_known) {
    resolved = ResolvedName{own_chain->empty() ? printable(trim(request.model), Caller::longest_name)
                                               : own_chain->front()->name};
  }
  if (resolved->name != request.model)
    add_reason(reasons, R"(model "{}" means "{}")", printable(request.model, 80), resolved->name);

  Plan plan{.model_name = resolved->name, .policy = &config.defaults, .chain = std::move(*own_chain)};
  const bool has_own_chain = !plan.chain.empty();
  const Chain* const lent_chain = resolved->model ? nullptr : builtin_chain(config, request, *resolved);
  for (const Route& route : config.routes) {
    const bool has_chain = !route.chain.empty() || resolved->model || has_own_chain || lent_chain != nullptr;
    const std::string_view condition = unmet_condition(route, request, *resolved, has_own_chain, is_known);
    if (const std::string_view unmet = condition.empty() && !has_chain ? "model" : condition;
        !unmet.empty()) {
      add_reason(reasons, "route {} does not match: another {}", route.name, unmet);
      continue;
    }
    add_reason(reasons, "route {} is the first to match", route.name);
    plan.route = &route;
    plan.policy = &route.policy;
    break;
  }

  if (has_own_chain) {
    add_reason(reasons, "X-Failover-Chain gives the chain");
  } else if (plan.route != nullptr && !plan.route->chain.empty()) {
    plan.chain = plan.route->chain;
  } else if (lent_chain != nullptr) {
    add_reason(reasons, "the built-in catalogue gives the chain");
    plan.chain = *lent_chain;
  } else if (resolved->model) {
    add_reason(reasons, "the chain is the named model and its fallback");
    plan.chain.push_back(resolved->model);
    for (const auto& name : resolved->model->fallback) add_once(plan.chain, config.catalogue.find(name));
  } else if (is_known) {
    return Failure{.code = ErrorCode::model_not_found,
                   .message = fmt::format(
                       R"(No route for "{}" matches persona {} and task {}. Name a model, or add a route.)",
                       resolved->name, request.caller.persona, request.caller.task),
                   .final = true};
  } else {
    return model_not_found(config, request.key, request.model);
  }
  if (!may_use(config, request.key, resolved->name)) {
    return not_allowed(config, *request.key, resolved->name);
  }
  plan.placement = {.seed = request.seed,
                    .affinity = request.affinity,
                    .keeps_standby = request.affinity.age < plan.policy->return_after,
                    .provider = std::string(trim(request.headers.get("x-provider-route"))),
                    .restrictions = request.restrictions};
  if (!plan.placement.provider.empty()) {
    add_reason(reasons, "X-Provider-Route moves its models to the front");
    prefer_provider(plan.chain, plan.placement);
  }
  for (const config::Restriction* restriction : request.restrictions)
    add_reason(reasons, "restriction {} allows only: {}", restriction->name, join(restriction->providers));
  Chain allowed = order_deployments(plan.chain, plan.placement);
  if (allowed.empty()) return restricted(request.restrictions, plan.chain);
  const bool is_routed = !has_own_chain && plan.placement.provider.empty() && plan.route != nullptr &&
                         allowed.front()->name == plan.chain.front()->name;
  if (is_routed) plan.usual_model = usual_model(config, request, *resolved);
  plan.models = std::exchange(plan.chain, std::move(allowed));
  plan.stage = request.stage;
  plan.low_priority = equals_ignoring_case(trim(request.headers.get("x-priority")), "low");
  return plan;
}

}  // namespace sluice::routing
