#include <algorithm>
#include <tuple>

#include "json_of.hpp"
#include "sluice/admin/keys.hpp"
#include "sluice/routing/plan.hpp"

namespace sluice::admin {
namespace {

// The models with a price, the most expensive first.
JsonValue baselines(const config::Config& config) {
  config::Chain models = config.catalogue.models();
  std::erase_if(models, [](const config::ModelPtr& model) { return !model->price; });
  std::ranges::sort(models, std::greater{}, [](const config::ModelPtr& model) {
    return std::tie(model->price->card.rates.output, model->price->card.rates.input, model->name);
  });
  return JsonValue::array(models, [](const config::ModelPtr& model) { return JsonValue(model->name); });
}

JsonValue currency(const std::optional<config::Currency>& second) {
  return second ? JsonValue::object({{"code", second->code}, {"per_usd", second->per_usd}})
                : JsonValue(nullptr);
}

}  // namespace

std::string overview_json(const Sources& sources, const config::Key* caller_key,
                          const std::optional<std::string>& ledger_error) {
  const bool has_session = caller_key != nullptr && caller_key->name.empty();
  const bool is_admin = !sources.only_user;
  const auto& sign_on = sources.config.sign_on;
  return JsonValue::object(
             {{"key",
               caller_key == nullptr || has_session ? JsonValue(nullptr) : JsonValue(caller_key->name)},
              {"user", has_session ? JsonValue(caller_key->user) : JsonValue(nullptr)},
              {"is_admin", is_admin},
              {"key_lifetime_ms", sign_on ? JsonValue(sign_on->key_lifetime) : JsonValue(nullptr)},
              {"may_change_keys", may_change_keys(sources.config, caller_key)},
              {"today", sources.today()},
              {"timezone", sources.config.calendar.zone_name()},
              {"utc_offset_ms", sources.config.calendar.utc_offset(sources.now)},
              {"has_traffic", sources.ledger.has_traffic()},
              {"models", routing::usable_names(sources.config, nullptr)},
              {"baselines", baselines(sources.config)},
              {"currency", currency(sources.config.currency)},
              {"trouble", is_admin ? ledger_error : std::nullopt},
              {"postgres_trouble", is_admin ? sources.ledger.cluster_error() : std::nullopt}})
      .text();
}

}  // namespace sluice::admin
