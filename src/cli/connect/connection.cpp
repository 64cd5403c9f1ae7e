#include "connection.hpp"

#include <fmt/format.h>

#include <iostream>

#include "../launch.hpp"
#include "sluice/core/text.hpp"
#include "sluice/routing/plan.hpp"
#include "sluice/store/ledger_client.hpp"

namespace sluice::cli {
namespace {

OfferedModel offer(const config::Config& config, const routing::ResolvedName& resolved) {
  const config::Chain models = routing::first_models(config, resolved);
  OfferedModel offered{resolved.name, routing::smallest(models, &config::Model::context_window),
                       routing::smallest(models, &config::Model::max_output_tokens)};
  if (const config::ModelPtr& model = resolved.model) {
    const auto by_upstream_name = routing::resolve_name(config, model->upstream_name);
    if (by_upstream_name && by_upstream_name->name == resolved.name)
      offered.upstream_name = model->upstream_name;
    if (model->price) offered.output_price = model->price->card.rates.output;
  }
  return offered;
}

std::string model_for_task(const config::Config& config, const std::string& name, std::string task) {
  const Caller caller{.task = std::move(task)};
  const Headers headers;
  const auto plan = routing::make_plan(config, {.model = name, .caller = caller, .headers = headers});
  return plan && plan->route != nullptr && !plan->route->match.task.empty() ? plan->chain.front()->name : "";
}

std::vector<OfferedModel> offered_models(const config::Config& config, const std::string& first) {
  const auto names = routing::usable_names(config, nullptr);
  std::vector<OfferedModel> models;
  if (!first.empty()) {
    const std::string shown = printable(first, config::Catalogue::longest_model_name);
    const auto resolved = shown == first ? routing::resolve_name(config, first) : std::nullopt;
    if (!resolved) {
      throw UsageError(fmt::format(R"(--model: unknown model "{}"; {})", shown,
                                   names.empty() ? "name one that a provider's `unlisted` matches"
                                                 : "the closest are: " + join(closest(shown, names, 3))));
    }
    models.push_back(offer(config, *resolved));
  }
  for (const std::string& name : names) {
    const auto resolved = routing::resolve_name(config, name);
    if (resolved && (models.empty() || models.front().name != name))
      models.push_back(offer(config, *resolved));
  }
  if (models.empty()) throw UsageError("this config lists no models; name the one to use with --model");
  return models;
}

bool has_keys(const config::Config& config) {
  if (config.requires_key()) return true;
  try {
    return !store::LedgerClient(config.data_dir, config.calendar, store::LedgerClient::Intent::read)
                .keys()
                .empty();
  } catch (const store::StoreError& error) {
    // A key does no harm where none is needed.
    std::cerr << "warning: these settings assume that Sluice has keys: " << error.what() << '\n';
    return true;
  }
}

}  // namespace

Connection connection_to(const config::Config& config, const ConnectOptions& options) {
  const config::BaseUrl url = public_url(options.url.empty() ? local_origin(config) : options.url);
  const bool is_local = config::is_loopback(url.address.host);
  Connection to{.origin = (url.tls ? "https://" : "http://") + url.host_header() + url.path,
                .is_local = is_local,
                .models = offered_models(config, options.model),
                .needs_key = has_keys(config) || (!is_local && !config.allow_anonymous),
                .has_tools = config.mcp != nullptr};
  to.planning_model = model_for_task(config, to.model().name, "plan");
  to.light_model = model_for_task(config, to.model().name, "summary");
  return to;
}

}  // namespace sluice::cli
