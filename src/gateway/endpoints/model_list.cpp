#include "gateway/endpoints/model_list.hpp"

#include <algorithm>

#include "sluice/core/json_value.hpp"
#include "sluice/core/text.hpp"
#include "sluice/core/url_encoding.hpp"
#include "sluice/routing/plan.hpp"

namespace sluice::gateway {
namespace {

JsonValue price_of(const config::Model& model) {
  if (!model.price) return nullptr;
  const Rates rates = model.price->standard_at(WallClock::now()).rates;
  return JsonValue::object({{"input", rates.input},
                            {"cached_input", rates.cached_input},
                            {"cache_write", rates.cache_write},
                            {"output", rates.output}});
}

// The highest of the models' prices, so that a client's own estimate errs on the high side.
JsonValue highest_per_token(const config::Chain& models, Money Rates::* rate) {
  constexpr double nanos_per_million = 1e15;
  std::optional<Money> most;
  for (const config::ModelPtr& model : models) {
    if (model->price)
      most = std::max(most.value_or(Money()), model->price->standard_at(WallClock::now()).rates.*rate);
  }
  return most ? JsonValue(static_cast<double>(most->nanos()) / nanos_per_million) : JsonValue(nullptr);
}

// A client that is told of prompt caching puts cache_control in its messages, which a strict provider
// refuses.
bool takes_cache_marks(const config::ModelPtr& model) {
  return model->quirks.cache_marks || model->dialects == std::vector{Dialect::anthropic};
}

bool thinks(const config::ModelPtr& model) {
  const config::ThinkingStyle style = model->quirks.thinking_style;
  return model->quirks.always_thinks ||
         (style != config::ThinkingStyle::usual && style != config::ThinkingStyle::none);
}

JsonValue describe_for_litellm(const config::Config& config, const routing::ResolvedName& resolved) {
  const config::Chain models = routing::first_models(config, resolved);
  const auto sees_images = [](const config::ModelPtr& model) { return model->quirks.images; };
  const JsonValue info =
      JsonValue::object({{"id", resolved.name},
                         {"mode", "chat"},
                         {"litellm_provider", resolved.model ? resolved.model->provider->name : "sluice"},
                         {"max_input_tokens", routing::smallest(models, &config::Model::context_window)},
                         {"max_output_tokens", routing::smallest(models, &config::Model::max_output_tokens)},
                         {"input_cost_per_token", highest_per_token(models, &Rates::input)},
                         {"output_cost_per_token", highest_per_token(models, &Rates::output)},
                         {"cache_read_input_token_cost", highest_per_token(models, &Rates::cached_input)},
                         {"cache_creation_input_token_cost", highest_per_token(models, &Rates::cache_write)},
                         {"supports_function_calling", true},
                         {"supports_vision", std::ranges::all_of(models, sees_images)},
                         {"supports_prompt_caching", std::ranges::all_of(models, takes_cache_marks)},
                         {"supports_reasoning", std::ranges::any_of(models, thinks)}});
  return JsonValue::object(
      {{"model_name", resolved.name},
       {"litellm_params",
        JsonValue::object({{"model", resolved.model ? resolved.model->upstream_name : resolved.name}})},
       {"model_info", info}});
}

JsonValue describe(const config::Config& config, const routing::ResolvedName& resolved) {
  const config::ModelPtr& model = resolved.model;
  return JsonValue::object({{"id", resolved.name},
                            {"object", "model"},
                            {"type", "model"},
                            {"display_name", resolved.name},
                            {"created", 0},
                            {"created_at", "1970-01-01T00:00:00Z"},
                            {"owned_by", model ? model->provider->name : "sluice"},
                            {"context_window", routing::smallest(routing::first_models(config, resolved),
                                                                 &config::Model::context_window)},
                            {"max_output_tokens", model ? model->max_output_tokens : std::nullopt},
                            {"price", model ? price_of(*model) : JsonValue(nullptr)}});
}

JsonValue describe_for_gemini(const config::Config& config, const routing::ResolvedName& resolved) {
  const config::Chain models = routing::first_models(config, resolved);
  return JsonValue::object(
      {{"name", "models/" + resolved.name},
       {"displayName", resolved.name},
       {"inputTokenLimit", routing::smallest(models, &config::Model::context_window)},
       {"outputTokenLimit", routing::smallest(models, &config::Model::max_output_tokens)},
       {"supportedGenerationMethods", JsonValue::array({"generateContent", "countTokens"})}});
}

JsonValue each_usable(const config::Config& config, const config::Key* key, const auto& describe_one) {
  JsonValue models = JsonValue::array();
  for (const std::string& name : routing::usable_names(config, key)) {
    if (const auto resolved = routing::resolve_name(config, name))
      models.push_back(describe_one(config, *resolved));
  }
  return models;
}

}  // namespace

std::string list_models(const config::Config& config, const config::Key* key, Dialect client) {
  if (client == Dialect::gemini)
    return JsonValue::object({{"models", each_usable(config, key, describe_for_gemini)}}).text();
  return JsonValue::object(
             {{"object", "list"}, {"data", each_usable(config, key, describe)}, {"has_more", false}})
      .text();
}

std::string list_model_info(const config::Config& config, const config::Key* key) {
  return JsonValue::object({{"data", each_usable(config, key, describe_for_litellm)}}).text();
}

Result<std::string> describe_model(const config::Config& config, const config::Key* key,
                                   std::string_view encoded_id, Dialect client) {
  const std::string id = percent_decoded(encoded_id);
  const auto resolved = routing::resolve_name(config, id);
  if (!resolved || !routing::may_use(config, key, resolved->name))
    return routing::model_not_found(config, key, id);
  return (client == Dialect::gemini ? describe_for_gemini : describe)(config, *resolved).text();
}

}  // namespace sluice::gateway
