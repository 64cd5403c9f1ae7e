#include "model_list.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "sluice/admin/query.hpp"
#include "sluice/core/text.hpp"
#include "sluice/routing/plan.hpp"

namespace sluice::gateway {
namespace {

using Json = nlohmann::ordered_json;

Json price_of(const config::Model& model) {
  if (!model.price) return nullptr;
  const Rates& rates = model.price->rates;
  return {{"input", Json::parse(rates.input.exact())},
          {"cached_input", Json::parse(rates.cached_input.exact())},
          {"cache_write", Json::parse(rates.cache_write.exact())},
          {"output", Json::parse(rates.output.exact())}};
}

Json smallest_or_null(const config::Chain& models, std::optional<Tokens> config::Model::* size) {
  const auto least = routing::smallest(models, size);
  return least ? Json(*least) : Json(nullptr);
}

// So that a client's own estimate errs on the high side.
Json highest_per_token(const config::Chain& models, Money Rates::* rate) {
  constexpr double nanos_per_million = 1e15;
  std::optional<Money> most;
  for (const config::ModelPtr& model : models) {
    if (model->price) most = std::max(most.value_or(Money()), model->price->rates.*rate);
  }
  return most ? Json(static_cast<double>(most->nanos()) / nanos_per_million) : Json(nullptr);
}

// A client that is told so puts cache_control in its messages, which a strict provider refuses.
bool takes_cache_marks(const config::ModelPtr& model) {
  return model->quirks.cache_marks || model->dialects == std::vector{Dialect::anthropic};
}

bool thinks(const config::ModelPtr& model) {
  const config::ThinkingStyle style = model->quirks.thinking_style;
  return model->quirks.always_thinks ||
         (style != config::ThinkingStyle::usual && style != config::ThinkingStyle::none);
}

Json describe_for_litellm(const config::Config& config, const routing::ResolvedName& resolved) {
  const config::Chain models = routing::first_models(config, resolved);
  const auto sees_images = [](const config::ModelPtr& model) { return model->quirks.images; };
  const Json info{{"id", resolved.name},
                  {"mode", "chat"},
                  {"litellm_provider", resolved.model ? resolved.model->provider->name : "sluice"},
                  {"max_input_tokens", smallest_or_null(models, &config::Model::context_window)},
                  {"max_output_tokens", smallest_or_null(models, &config::Model::max_output_tokens)},
                  {"input_cost_per_token", highest_per_token(models, &Rates::input)},
                  {"output_cost_per_token", highest_per_token(models, &Rates::output)},
                  {"cache_read_input_token_cost", highest_per_token(models, &Rates::cached_input)},
                  {"cache_creation_input_token_cost", highest_per_token(models, &Rates::cache_write)},
                  {"supports_function_calling", true},
                  {"supports_vision", std::ranges::all_of(models, sees_images)},
                  {"supports_prompt_caching", std::ranges::all_of(models, takes_cache_marks)},
                  {"supports_reasoning", std::ranges::any_of(models, thinks)}};
  return {{"model_name", resolved.name},
          {"litellm_params", {{"model", resolved.model ? resolved.model->upstream_name : resolved.name}}},
          {"model_info", info}};
}

Json describe(const config::Config& config, const routing::ResolvedName& resolved) {
  const config::ModelPtr& model = resolved.model;
  return {{"id", resolved.name},
          {"object", "model"},
          {"type", "model"},
          {"display_name", resolved.name},
          {"created", 0},
          {"created_at", "1970-01-01T00:00:00Z"},
          {"owned_by", model ? model->provider->name : "sluice"},
          {"context_window",
           smallest_or_null(routing::first_models(config, resolved), &config::Model::context_window)},
          {"max_output_tokens",
           model ? smallest_or_null({model}, &config::Model::max_output_tokens) : Json(nullptr)},
          {"price", model ? price_of(*model) : Json(nullptr)}};
}

Json each_usable(const config::Config& config, const config::Key* key, const auto& describe_one) {
  Json models = Json::array();
  for (const std::string& name : routing::usable_names(config, key)) {
    if (const auto resolved = routing::resolve_name(config, name))
      models.push_back(describe_one(config, *resolved));
  }
  return models;
}

}  // namespace

std::string list_models(const config::Config& config, const config::Key* key) {
  return Json{{"object", "list"}, {"data", each_usable(config, key, describe)}, {"has_more", false}}.dump();
}

std::string list_model_info(const config::Config& config, const config::Key* key) {
  return Json{{"data", each_usable(config, key, describe_for_litellm)}}.dump();
}

Result<std::string> describe_model(const config::Config& config, const config::Key* key,
                                   std::string_view encoded_id) {
  const std::string id = admin::percent_decoded(encoded_id);
  const auto resolved = routing::resolve_name(config, id);
  if (!resolved || !routing::may_use(config, key, resolved->name))
    return routing::model_not_found(config, key, id);
  return describe(config, *resolved).dump();
}

}  // namespace sluice::gateway
