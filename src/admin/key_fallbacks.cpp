#include "key_fallbacks.hpp"

#include <algorithm>

#include "sluice/core/text.hpp"
#include "sluice/routing/plan.hpp"

namespace sluice::admin {
namespace {

// A name that only routes define is left out, since it promises no one model.
config::Chain models_named(const config::Config& config, const std::vector<std::string>& patterns) {
  config::Chain models;
  for (const std::string& pattern : patterns) {
    if (is_glob(pattern)) {
      std::ranges::copy_if(config.catalogue.models(), std::back_inserter(models),
                           [&](const config::ModelPtr& model) { return glob_matches(pattern, model->name); });
    } else if (const auto resolved = routing::resolve_name(config, pattern); resolved && resolved->model) {
      models.push_back(resolved->model);
    }
  }
  return models;
}

}  // namespace

std::vector<std::string> fallbacks_of(const config::Config& config, const std::vector<std::string>& models) {
  const config::Key key{.models = models};
  std::vector<std::string> others;
  const auto add = [&](const config::ModelPtr& other) {
    if (other && std::ranges::count(others, other->name) == 0 && !routing::may_use(config, &key, other->name))
      others.push_back(other->name);
  };
  for (const config::ModelPtr& model : models_named(config, models)) {
    for (const std::string& name : model->fallback) add(config.catalogue.find(name));
    for (const config::Route& route : config.routes) {
      if (route.match.model.empty() || any_glob_matches(route.match.model, model->name))
        std::ranges::for_each(route.chain, add);
    }
  }
  return others;
}

}  // namespace sluice::admin
