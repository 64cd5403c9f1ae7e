#include "offered_models.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sluice/config/presets.hpp"

namespace sluice::config {
namespace {

constexpr std::size_t longest_builtin_chain = 3;

bool is_first_choice(const Provider& provider) {
  return provider.preset != nullptr && provider.preset->goes_first && provider.name == provider.preset->name;
}

// A route of the config that has this one's name, and no conditions of its own, changes it in its place.
void add_or_amend(Route builtin, std::vector<Route>& routes) {
  const auto own = std::ranges::find_if(routes, [&](const Route& route) {
    return route.name == builtin.name &&
           (route.match == Route::Match{} || route.match == Route::Match{.model = builtin.match.model});
  });
  if (own == routes.end()) {
    const auto namesake = std::ranges::find(routes, builtin.name, &Route::name);
    if (namesake == routes.end() || namesake->chain.empty()) routes.push_back(std::move(builtin));
    return;
  }
  own->match = std::move(builtin.match);
  own->is_builtin = true;
  if (own->chain.empty()) own->chain = std::move(builtin.chain);
  std::rotate(own, own + 1, routes.end());
}

}  // namespace

OfferedModels::OfferedModels(Catalogue catalogue, std::span<const std::shared_ptr<const Provider>> providers,
                             Day today)
    : catalogue_(std::move(catalogue)) {
  for (const bool takes_first : {true, false}) {
    for (const auto& provider : providers) {
      for (const BuiltinModels::Entry& source : builtin_models().entries) {
        const bool is_its = source.facts.provider == provider->preset->catalogue_id && !source.name.empty();
        if (is_its && takes_first == (source.goes_first && is_first_choice(*provider)))
          offer(source, provider, today);
      }
    }
  }
}

void OfferedModels::offer(const BuiltinModels::Entry& source, const std::shared_ptr<const Provider>& provider,
                          Day today) {
  const Catalogue::Entry entry{.is_shown = !source.facts.retired || *source.facts.retired > today,
                               .goes_last = !source.goes_first || !is_first_choice(*provider)};
  const auto is_free = [&](const std::string& name) {
    if (!entry.goes_last) return true;
    if (is_first_choice(*provider) && name.starts_with(provider->name + '/')) return true;
    if (catalogue_.find_loosely(name)) return false;
    const ModelPtr other = catalogue_.find_unlisted(name);
    return !other || other->provider == provider || other->provider->is_last_resort();
  };
  const std::string qualified = fmt::format("{}:{}", provider->name, without_vendor(source.facts.model));
  if (!is_free(source.name) && !is_free(qualified)) return;

  auto model = std::make_shared<Model>(catalogue_.defaults().describe(provider, source.facts.model));
  model->name = is_free(source.name) ? source.name : qualified;
  const auto is_spoken = [&](Dialect dialect) { return std::ranges::count(provider->dialects, dialect) > 0; };
  if (!source.dialects.empty() && std::ranges::all_of(source.dialects, is_spoken))
    model->dialects = source.dialects;
  catalogue_.add(model, entry);
  offers_.push_back({&source, std::move(model), entry});
}

void OfferedModels::add_to(Catalogue& catalogue) const {
  for (const Offer& offer : offers_) {
    if (!catalogue.find_named(offer.model->name)) catalogue.add(offer.model, offer.entry);
  }
}

void OfferedModels::add_auto_routes(Config& config) const {
  if (offers_.empty() || config.catalogue.find_named("auto")) return;
  const auto goes_first = [](const Offer& offer) { return is_first_choice(*offer.model->provider); };
  const bool has_first_choice = std::ranges::any_of(offers_, goes_first);
  for (const BuiltinModels::AutoRoute& source : builtin_models().routes) {
    Route route{.name = source.name,
                .match = {.model = {"auto"}, .task = source.tasks},
                .policy = config.defaults,
                .is_builtin = true};
    for (const BuiltinModels::Entry* preferred : source.preferred) {
      for (const Offer& offer : offers_) {
        const bool may_serve =
            offer.source == preferred && offer.entry.is_shown && goes_first(offer) == has_first_choice;
        if (may_serve && route.chain.size() < longest_builtin_chain)
          route.chain.push_back(config.catalogue.find_named(offer.model->name));
      }
    }
    if (!route.chain.empty()) add_or_amend(std::move(route), config.routes);
  }
}

}  // namespace sluice::config
