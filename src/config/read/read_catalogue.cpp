#include <fmt/format.h>

#include <algorithm>

#include "../catalogue/offered_models.hpp"
#include "readers.hpp"
#include "sluice/config/presets.hpp"

namespace sluice::config {
namespace {

using ProviderPtr = std::shared_ptr<const Provider>;

bool is_turned_on(const Preset& preset, const Environment& environment, Config& config) {
  const std::string key = preset.key_variable_in(environment);
  if (preset.is_local || key.empty()) return false;
  const std::string url_variable = preset.url_variable_in(environment);
  const auto url = parse_base_url(variable(environment, url_variable));
  std::string problem;
  if (url && is_own_address(*url, config.listen)) problem = "its base URL points at Sluice itself";
  // A variable that was set for another program must not stop the providers that are wanted.
  if (!preset.goes_first) {
    if (!url && !url_variable.empty()) problem = url_variable + ": " + url.error();
    if (std::ranges::any_of(variable(environment, key), [](unsigned char c) { return c <= ' ' || c > '~'; }))
      problem = "it has a space or an invisible character";
  }
  if (!problem.empty()) config.warnings.push_back(fmt::format("{} is not used: {}", key, problem));
  return problem.empty();
}

// The order decides whose `unlisted` takes a name: the config's own providers, and then the built-in ones.
void read_with_builtin_providers(const Node& providers, Config& config) {
  const std::vector<Node> own = providers.entries();
  for (const Node& node : own) {
    if (find_preset(node.key()) == nullptr) config.catalogue.add(read_provider(node, true, config));
  }
  for (const Preset& preset : presets()) {
    bool is_written = false;
    for (const Node& node : own) {
      if (find_preset(node.key()) != &preset) continue;
      is_written = true;
      const ProviderPtr provider = read_provider(node, true, config);
      config.catalogue.add(provider);
      if (provider->preset != nullptr || provider->hosting) continue;
      config.warnings.push_back(
          fmt::format("{} has a base_url, so it gets no key, models or prices from the preset; add `preset: "
                      "{}` for those",
                      node.path(), preset.name));
    }
    if (!is_written && is_turned_on(preset, providers.document().options().environment, config))
      config.catalogue.add(read_provider(providers.absent_child(preset.name), true, config));
  }
}

// Returns the providers that list their built-in models.
std::vector<ProviderPtr> read_providers(Section& root, bool is_builtin, Config& config) {
  std::vector<ProviderPtr> offering;
  if (is_builtin) {
    read_with_builtin_providers(root["providers"], config);
    std::ranges::copy_if(config.catalogue.providers(), std::back_inserter(offering),
                         [](const ProviderPtr& provider) { return provider->preset != nullptr; });
    return offering;
  }
  for (const Node& node : root.required("providers").entries()) {
    const ProviderPtr provider = read_provider(node, !root["models"].exists(), config);
    config.catalogue.add(provider);
    if (!root["models"].exists() && provider->unlisted && provider->unlisted->takes_known)
      offering.push_back(provider);
  }
  return offering;
}

void read_known_models(Config& config) {
  ModelList::ProviderIds in_use;
  for (const ProviderPtr& provider : config.catalogue.providers()) {
    if (provider->preset != nullptr && !provider->preset->is_local)
      in_use.insert(provider->preset->catalogue_id);
  }
  const auto is_cloud = [](const ProviderPtr& provider) { return provider->hosting.has_value(); };
  if (std::ranges::any_of(config.catalogue.providers(), is_cloud))
    in_use.insert(ModelDefaults::makers_on_clouds.begin(), ModelDefaults::makers_on_clouds.end());
  if (in_use.empty()) return;
  auto list = read_stored_list(config.data_dir, &in_use);
  if (list) config.catalogue.defaults().set_known(KnownModels(std::move(*list)));
  if (!list) config.warnings.push_back(list.error().reason);
}

void warn_if_stale(Day today, Config& config) {
  const auto uses_catalogue = [](const ProviderPtr& provider) {
    return provider->preset != nullptr && !provider->preset->is_local;
  };
  if (std::ranges::none_of(config.catalogue.providers(), uses_catalogue)) return;
  const Day as_of = config.catalogue.defaults().known().as_of();
  if (today - as_of <= KnownModels::longest_age) return;
  config.warnings.push_back(
      fmt::format("the catalogue is stale: its prices are of {}, {} days ago; run `sluice catalogue update`",
                  format_day(as_of), (today - as_of).count()));
}

// A retirement that is still to come matters only where Sluice would choose the model by itself.
void warn_of_retired(const Chain& own_models, Day today, Config& config) {
  Chain models;
  for (const ModelPtr& model : own_models) {
    for (const std::string& name : model->fallback) models.push_back(config.catalogue.find(name));
  }
  for (const Route& route : config.routes)
    models.insert(models.end(), route.chain.begin(), route.chain.end());
  const std::size_t in_chains = models.size();
  models.insert(models.end(), own_models.begin(), own_models.end());
  std::set<std::string> seen;
  for (std::size_t i = 0; i < models.size(); ++i) {
    const ModelPtr& model = models[i];
    // A cloud retires a model on a day of its own.
    if (!model || model->provider->hosting || !seen.insert(model->name).second) continue;
    const auto facts = config.catalogue.defaults().facts_of(*model->provider, model->upstream_name);
    if (!facts || (!facts->retired && !facts->is_deprecated) || (facts->retired > today && i >= in_chains))
      continue;
    const std::string state =
        facts->retired ? fmt::format("{} retired on {}", *facts->retired > today ? "will be" : "was",
                                     format_day(*facts->retired))
                       : "is deprecated, and may be retired";
    config.warnings.push_back(fmt::format("{} at {} {}; choose another from `sluice catalogue list`",
                                          model->name, model->provider->name, state));
  }
}

void expect_models(Section& root, const Config& config) {
  const auto forwards = [](const ProviderPtr& provider) { return provider->unlisted.has_value(); };
  if (std::ranges::any_of(config.catalogue.providers(), forwards)) return;
  const Node models = root.required("models");
  if (models.is_map() && models.entries().empty()) models.error("list at least one model");
}

}  // namespace

void read_catalogue(Section& root, Config& config) {
  const bool is_builtin = as_boolean(root["builtin_catalogue"]).value_or(false);
  const bool is_only_for_tools = !is_builtin && !root["providers"].exists() && !root["models"].exists() &&
                                 !root["mcp_servers"].entries().empty();
  const std::vector<ProviderPtr> offering =
      is_only_for_tools ? std::vector<ProviderPtr>() : read_providers(root, is_builtin, config);
  if (!is_builtin && !is_only_for_tools) expect_models(root, config);
  read_known_models(config);

  const Day today = root["models"].document().options().today;
  const OfferedModels offered(config.catalogue, offering, today);
  const std::vector<Node> fallbacks = read_models(root["models"].entries(), offered.catalogue(), config);
  const Chain own_models = config.catalogue.models();
  offered.add_to(config.catalogue);
  for (const Node& fallback : fallbacks) read_chain(fallback, config);

  if (!offered.empty() && !config.catalogue.find_named("auto")) config.route_models = {"auto"};
  for (const Node& route : root["routes"].items()) config.routes.push_back(read_route(route, config));
  warn_of_retired(own_models, today, config);
  warn_if_stale(today, config);
  offered.add_auto_routes(config);
  check_routes(config);
}

}  // namespace sluice::config
