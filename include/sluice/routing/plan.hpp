#pragma once

#include <string>
#include <vector>

#include "sluice/config/config.hpp"
#include "sluice/core/failure.hpp"
#include "sluice/core/record.hpp"
#include "sluice/routing/deployments.hpp"

namespace sluice::routing {

// Which models to try for a request, in order, and under which rules. It points into the config.
struct Plan {
  std::string model_name;  // the name that was asked for, resolved
  const config::Route* route = nullptr;
  const config::Policy* policy = nullptr;
  config::Chain chain;  // of deployments
  bool low_priority = false;
  Placement placement;
  config::Stage stage = config::Stage::exploring;  // that it was planned for
  // What would have gone first, had no route chosen by the kind of work or for a trial. Null if that is not
  // known, or the caller's headers chose.
  config::ModelPtr usual_model;
  config::Chain models;  // the chain's, before restrictions
  // The first model for the request's own stage, if the conversation keeps an earlier stage for now.
  config::ModelPtr deferred_model;
};

struct PlanRequest {
  std::string_view model;
  const Caller& caller;
  const Headers& headers;
  const config::Key* key = nullptr;
  Affinity affinity;
  std::uint64_t seed = 0;
  Restrictions restrictions;
  config::Stage stage = config::Stage::exploring;
};

// `reasons`, if given, gets a sentence for each step.
Result<Plan> make_plan(const config::Config& config, const PlanRequest& request,
                       std::vector<std::string>* reasons = nullptr);

// A name as the config spells it. `model` is null for a name that only routes define.
struct ResolvedName {
  std::string name;
  config::ModelPtr model;
};
std::optional<ResolvedName> resolve_name(const config::Config& config, std::string_view asked);
// The deployments that may be the first to serve a name.
config::Chain first_models(const config::Config& config, const ResolvedName& resolved);
// The smallest value of this size among the models that state it. A request that fits the smallest of a
// name's first models fits on all of that name's routes.
std::optional<Tokens> smallest(const config::Chain& models, std::optional<Tokens> config::Model::* size);

bool may_use(const config::Config& config, const config::Key* key, std::string_view resolved_name);
// The names that this key can ask for: those of routes, then the models.
std::vector<std::string> usable_names(const config::Config& config, const config::Key* key);
// Replaces a name that the key cannot ask for by the one in X-Default-Model, if the request has that header.
void apply_default_model(const config::Config& config, const config::Key* key, const Headers& headers,
                         std::string& model);
Failure model_not_found(const config::Config& config, const config::Key* key, std::string_view asked);

}  // namespace sluice::routing
