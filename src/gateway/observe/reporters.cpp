#include "gateway/observe/reporters.hpp"

#include "sluice/limits/scopes.hpp"

namespace sluice::gateway {

void Reporters::expect_names_of(const config::Config& config) {
  metrics.expect("model", "none");
  for (const auto& model : config.catalogue.models()) {
    for (const char* label : {"model", "from", "to"}) metrics.expect(label, model->name);
  }
  for (const auto& entry : config.workspaces.named) metrics.expect("workspace", entry.first);
  for (const auto& entry : config.users.named) metrics.expect("user", entry.first);
  for (const std::string& scope : limits::named_scopes(config)) metrics.expect("scope", scope);
}

}  // namespace sluice::gateway
