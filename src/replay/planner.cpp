#include "planner.hpp"

#include <algorithm>

#include "recorded.hpp"
#include "sluice/core/text.hpp"
#include "sluice/gateway/issued_key.hpp"
#include "sluice/routing/stage.hpp"

namespace sluice::replay {
namespace {

// Headers are not stored. In place of its conditions on them, a route asks for this one to name it.
constexpr const char* route_taken = "x-route-taken";

// A name could be read as a glob; its hash cannot.
std::string token_of(std::string_view route) {
  return std::to_string(stable_hash(route));
}

}  // namespace

Planner::Planner(config::Config policy, const config::Catalogue& current,
                 const std::vector<store::IssuedKey>& issued)
    : config_(std::move(policy)) {
  for (config::Route& route : config_.routes) {
    if (route.match.headers.empty()) continue;
    route.match.headers = {{route_taken, {token_of(route.name)}}};
    matches_headers_ = true;
  }
  const auto share = [](const config::ModelPtr& model) {
    return std::pair(model->id(), model->deployment.weight);
  };
  for (const config::ModelPtr& model : current.models()) {
    const config::ModelPtr replayed =
        model->deployments.empty() ? nullptr : config_.catalogue.find_exact(model->name);
    if (replayed && std::ranges::equal(model->deployments, replayed->deployments, {}, share, share))
      dealt_alike_.insert(model->name);
  }
  for (const store::IssuedKey& key : issued)
    issued_[key.name].push_back({key.created, gateway::key_from(key, {})});
}

const config::Key* Planner::key_of(const RequestRecord& request) const {
  if (const config::Key* const configured = config_.key_named(request.caller.key)) return configured;
  const auto issues = issued_.find(request.caller.key);
  if (issues == issued_.end()) return nullptr;
  const config::Key* key = nullptr;
  for (const Issue& issue : issues->second) {
    if (issue.created <= request.arrived) key = &issue.key;
  }
  return key;
}

std::string Planner::team_of(const RequestRecord& request) const {
  const config::Key* const key = key_of(request);
  const std::vector<std::string> teams = routing::teams_of(config_, key, request.caller.user);
  if (!teams.empty()) return teams.front();
  // The ledger keeps no groups, nor the terms of a key that is gone.
  const bool is_unknown = key == nullptr ? !request.caller.key.empty() : config_.sign_on.has_value();
  return is_unknown ? request.caller.team : "";
}

Result<routing::Plan> Planner::plan(const RequestRecord& request,
                                    const std::optional<routing::StageMove>& move) const {
  const Demand& demand = request.demand;
  Headers headers;
  if (!demand.failover_chain.empty()) headers.add("x-failover-chain", demand.failover_chain);
  if (!demand.provider_route.empty()) headers.add("x-provider-route", demand.provider_route);
  if (demand.low_priority) headers.add("x-priority", "low");
  if (matches_headers_) headers.add(route_taken, token_of(request.route));
  return routing::make_staged_plan(
      config_,
      {request.asked_model, request.caller, headers, key_of(request), affinity_of(request),
       routing::seed_of(request), routing::restrictions_of_row(config_, request), routing::stage_of(request)},
      move);
}

// Why a request went to one deployment is not recorded. So it goes there again, unless the policy deals anew.
routing::Affinity Planner::affinity_of(const RequestRecord& request) const {
  if (request.attempts.empty() || !dealt_alike_.contains(request.attempts.front().model)) return {};
  const config::ModelPtr deployment = deployment_of(request.attempts.front(), config_.catalogue);
  return {.deployment = stable_hash(deployment->id()), .has_history = true, .age = Duration::zero()};
}

}  // namespace sluice::replay
