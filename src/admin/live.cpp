#include <algorithm>
#include <tuple>

#include "json_of.hpp"
#include "sluice/admin/readings.hpp"

namespace sluice::admin {
namespace {

constexpr Duration recent_span = 5min;
constexpr std::size_t most_unlisted_models = 50;

struct WorkspaceUse {
  std::string name;
  std::int64_t running = 0;
  std::int64_t waiting = 0;
  store::RecentUsage::Use recent;
};

// At most one entry for each group that was seen and each attempt that was read.
using Workspaces = std::map<std::string, WorkspaceUse>;

std::map<std::string, Workspaces> use_by_model(const Live& live, const store::RecentUsage& recent) {
  std::map<std::string, Workspaces> models;
  for (const auto& [model, workspaces] : recent.by_model_and_workspace) {
    for (const auto& [name, use] : workspaces) models[model][name] = {.name = name, .recent = use};
  }
  for (const auto& [request, count] : live.groups) {
    if (request.route == "mcp") continue;
    WorkspaceUse& use = models[request.model][request.caller.workspace];
    use.name = request.caller.workspace;
    (request.is_waiting ? use.waiting : use.running) += count;
  }
  return models;
}

// Those with the most requests under way come first, and then those that used the most.
JsonValue workspaces_json(const Workspaces& workspaces) {
  std::vector<WorkspaceUse> ranked;
  ranked.reserve(workspaces.size());
  for (const auto& entry : workspaces) ranked.push_back(entry.second);
  std::ranges::sort(ranked, [](const WorkspaceUse& a, const WorkspaceUse& b) {
    return std::tuple(b.running + b.waiting, b.recent.tokens, std::string_view(a.name)) <
           std::tuple(a.running + a.waiting, a.recent.tokens, std::string_view(b.name));
  });
  return JsonValue::array(ranked, [](const WorkspaceUse& use) {
    return JsonValue::object({{"name", use.name},
                              {"running", use.running},
                              {"waiting", use.waiting},
                              {"recent_requests", use.recent.requests},
                              {"recent_tokens", use.recent.tokens},
                              {"recent_usd", use.recent.cost}});
  });
}

JsonValue gauge_json(const limits::Gauge& gauge) {
  return JsonValue::object(
      {{"scope", gauge.scope}, {"limit", gauge.limit}, {"size", gauge.size}, {"left", gauge.left}});
}

JsonValue state_json(const ModelState& state, TimePoint now) {
  constexpr std::array state_names{"ready", "resting", "breaker_open", "being_probed", "disabled"};
  const routing::Standing& standing = state.standing;
  const bool has_an_end = standing.ready_at > now && standing.ready_at != never;
  return JsonValue::object(
      {{"state", state_names.at(static_cast<std::size_t>(standing.state))},
       {"ready_in_ms", has_an_end ? JsonValue(standing.ready_at - now) : JsonValue(nullptr)},
       {"demoted", standing.demoted},
       {"awaits_probe", standing.awaits_probe},
       {"limits", JsonValue::array(state.gauges, gauge_json)}});
}

// A model with deployments is as well as the best of them, and each has its own limits.
JsonValue model_json(const config::ModelPtr& model, const Workspaces& workspaces, const Live& live) {
  const auto rank = [](const routing::Standing& standing) {
    return std::tuple(standing.state, standing.demoted, standing.awaits_probe);
  };
  ModelState best = live.state_of(model);
  std::vector<JsonValue> deployments;
  for (const config::ModelPtr& each : model->deployments) {
    const ModelState state = live.state_of(each);
    best = {std::ranges::min(best.standing, state.standing, {}, rank)};
    deployments.push_back(state_json(state, live.at)
                              .with({{"id", each->id()},
                                     {"provider", each->provider->name},
                                     {"weight", each->deployment.weight}}));
  }
  return state_json(best, live.at)
      .with({{"name", model->name},
             {"provider", model->provider->name},
             {"deployments", deployments},
             {"workspaces", workspaces_json(workspaces)}});
}

JsonValue live_request_json(const LiveRequest& request) {
  return json_of(request.caller)
      .with({{"id", request.id},
             {"age_ms", request.age},
             {"route", request.route},
             {"model", request.model},
             {"phase", request.phase},
             {"waiting_for",
              request.blocking_limit ? JsonValue(request.blocking_limit->description) : JsonValue(nullptr)}});
}

JsonValue group_json(const LiveGroup& group) {
  return live_request_json(group.oldest).with({{"count", group.count}});
}

JsonValue phases_json(const Live& live) {
  JsonValue counts = JsonValue::object();
  for (const auto& [phase, count] : live.by_phase) counts.add(phase, count);
  return counts;
}

}  // namespace

std::string live_json(const Sources& sources, const Live& live) {
  const config::Catalogue& catalogue = sources.config.catalogue;
  const store::RecentUsage recent = sources.ledger.usage_since(sources.now - recent_span);
  auto use = use_by_model(live, recent);

  config::Chain models = catalogue.models();
  for (const auto& entry : use) {
    if (models.size() == catalogue.models().size() + most_unlisted_models) break;
    if (auto model = catalogue.find(entry.first); model && !model->listed) models.push_back(std::move(model));
  }
  const auto describe = [&](const config::ModelPtr& model) {
    return model_json(model, use[model->name], live);
  };
  return JsonValue::object({{"total", live.total},
                            {"requests", JsonValue::array(live.oldest, live_request_json)},
                            {"groups", JsonValue::array(live.groups, group_json)},
                            {"phases", phases_json(live)},
                            {"recent_ms", Duration(sources.now - recent.since)},
                            {"models", JsonValue::array(models, describe)}})
      .text();
}

}  // namespace sluice::admin
