#include "model_list.hpp"

#include <charconv>
#include <nlohmann/json.hpp>

#include "sluice/core/text.hpp"
#include "sluice/routing/plan.hpp"

namespace sluice::gateway {
namespace {

using Json = nlohmann::ordered_json;

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    unsigned byte = 0;
    const bool encoded = text[0] == '%' && text.size() >= 3 &&
                         std::from_chars(&text[1], text.data() + 3, byte, 16).ptr == text.data() + 3;
    decoded += encoded ? static_cast<char>(byte) : text[0];
    text.remove_prefix(encoded ? 3 : 1);
  }
  return decoded;
}

Json price_of(const config::Model& model) {
  if (!model.price) return nullptr;
  const Rates& rates = model.price->rates;
  return {{"input", Json::parse(rates.input.exact())},
          {"cached_input", Json::parse(rates.cached_input.exact())},
          {"cache_write", Json::parse(rates.cache_write.exact())},
          {"output", Json::parse(rates.output.exact())}};
}

// A conversation is safe on every route of a name if it fits the smallest of their first models.
std::optional<Tokens> window_of_routes(const config::Config& config, const std::string& name) {
  std::optional<Tokens> smallest;
  for (const config::Route& route : config.routes) {
    if (route.chain.empty() || !any_glob_matches(route.match.model, name)) continue;
    if (const auto window = route.chain.front()->context_window)
      smallest = std::min(*window, smallest.value_or(*window));
  }
  return smallest;
}

Json describe(const config::Config& config, const routing::ResolvedName& resolved) {
  const auto or_null = [](std::optional<Tokens> tokens) { return tokens ? Json(*tokens) : Json(nullptr); };
  const config::ModelPtr& model = resolved.model;
  return {
      {"id", resolved.name},
      {"object", "model"},
      {"type", "model"},
      {"display_name", resolved.name},
      {"created", 0},
      {"created_at", "1970-01-01T00:00:00Z"},
      {"owned_by", model ? model->provider->name : "sluice"},
      {"context_window", or_null(model ? model->context_window : window_of_routes(config, resolved.name))},
      {"max_output_tokens", or_null(model ? model->max_output_tokens : std::nullopt)},
      {"price", model ? price_of(*model) : Json(nullptr)}};
}

}  // namespace

std::string list_models(const config::Config& config, const config::Key* key) {
  Json models = Json::array();
  for (const std::string& name : routing::usable_names(config, key)) {
    if (const auto resolved = routing::resolve_name(config, name))
      models.push_back(describe(config, *resolved));
  }
  return Json{{"object", "list"}, {"data", std::move(models)}, {"has_more", false}}.dump();
}

Result<std::string> describe_model(const config::Config& config, const config::Key* key,
                                   std::string_view encoded_id) {
  const std::string id = percent_decoded(encoded_id);
  const auto resolved = routing::resolve_name(config, id);
  if (!resolved || !routing::may_use(config, key, resolved->name))
    return routing::model_not_found(config, key, id);
  return describe(config, *resolved).dump();
}

}  // namespace sluice::gateway
