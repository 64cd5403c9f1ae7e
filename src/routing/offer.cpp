#include "sluice/routing/offer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sluice/core/json_value.hpp"
#include "sluice/core/text.hpp"

namespace sluice::routing {
namespace {

// Sluice replaces an image by a note for a model that cannot see it, so one model that can is enough.
OfferedModel offer_model(const config::Config& config, const ResolvedName& resolved) {
  const config::Chain models = first_models(config, resolved);
  OfferedModel offered{
      .name = resolved.name,
      .context_window = smallest(models, &config::Model::context_window),
      .max_output_tokens = smallest(models, &config::Model::max_output_tokens),
      .takes_images = std::ranges::any_of(models, [](const auto& model) { return model->quirks.images; })};
  if (const config::ModelPtr& model = resolved.model) {
    const auto by_upstream_name = resolve_name(config, model->upstream_name);
    if (by_upstream_name && by_upstream_name->name == resolved.name)
      offered.upstream_name = model->upstream_name;
    if (model->price) offered.output_price = model->price->card.rates.output;
  }
  return offered;
}

std::string model_for_task(const config::Config& config, const config::Key* key, const std::string& name,
                           std::string task) {
  const Caller caller{.task = std::move(task)};
  const Headers headers;
  const auto plan = make_plan(config, {.model = name, .caller = caller, .headers = headers});
  if (!plan || plan->route == nullptr || plan->route->match.task.empty()) return "";
  const std::string& routed = plan->chain.front()->name;
  return may_use(config, key, routed) ? routed : "";
}

Failure no_model(std::string message) {
  return {.code = ErrorCode::model_not_found, .message = std::move(message), .final = true};
}

}  // namespace

Result<Offer> offer_to(const config::Config& config, const config::Key* key, std::string_view first) {
  const auto names = usable_names(config, key);
  Offer offer{.has_tools = config.mcp != nullptr &&
                           (key == nullptr || std::ranges::count(key->scopes, config::KeyScope::mcp) > 0)};
  if (!first.empty()) {
    const std::string shown = printable(first, config::Catalogue::longest_model_name);
    const auto resolved = shown == first ? resolve_name(config, first) : std::nullopt;
    if (!resolved || !may_use(config, key, resolved->name)) {
      return no_model(fmt::format(R"(--model: unknown model "{}"; {})", shown,
                                  names.empty() ? "name one that a provider's `unlisted` matches"
                                                : "the closest are: " + join(closest(shown, names, 3))));
    }
    offer.models.push_back(offer_model(config, *resolved));
  }
  for (const std::string& name : names) {
    const auto resolved = resolve_name(config, name);
    if (resolved && (offer.models.empty() || offer.model().name != name))
      offer.models.push_back(offer_model(config, *resolved));
  }
  if (offer.models.empty()) return no_model("this config lists no models; name the one to use with --model");
  offer.planning_model = model_for_task(config, key, offer.model().name, "plan");
  offer.light_model = model_for_task(config, key, offer.model().name, "summary");
  return offer;
}

std::string write_offer(const Offer& offer) {
  JsonValue models = JsonValue::array();
  for (const OfferedModel& model : offer.models) {
    models.push_back(JsonValue::object({{"name", model.name},
                                        {"context_window", model.context_window},
                                        {"max_output_tokens", model.max_output_tokens},
                                        {"upstream_name", model.upstream_name},
                                        {"output_price", model.output_price},
                                        {"takes_images", model.takes_images}}));
  }
  return JsonValue::object({{"models", models},
                            {"planning_model", offer.planning_model},
                            {"light_model", offer.light_model},
                            {"has_tools", offer.has_tools}})
      .text();
}

std::optional<Offer> read_offer(wire::Json json) {
  const auto name_in = [](wire::Json name) {
    return printable(name.text(), config::Catalogue::longest_model_name);
  };
  Offer offer{.planning_model = name_in(json["planning_model"]),
              .light_model = name_in(json["light_model"]),
              .has_tools = json["has_tools"].is_true()};
  for (const wire::Json model : json["models"]) {
    offer.models.push_back({name_in(model["name"]), model["context_window"].integer(),
                            model["max_output_tokens"].integer(), name_in(model["upstream_name"]),
                            Money::parse(model["output_price"].raw()), model["takes_images"].is_true()});
  }
  if (offer.models.empty()) return std::nullopt;
  return offer;
}

}  // namespace sluice::routing
