#include "reporters.hpp"

#include "sluice/core/escape.hpp"
#include "sluice/core/text.hpp"
#include "sluice/limits/scopes.hpp"

namespace sluice::gateway {

void Webhook::raise(const MailboxPtr& to, const limits::Alarm& alarm) {
  const std::scoped_lock lock(mutex_);
  if (!filter_.admits(alarm, Clock::now())) return;
  // A workspace named <!channel> must not call everyone.
  std::string text = "Sluice: " + alarm.text;
  replace_all(text, "&", "&amp;");
  replace_all(text, "<", "&lt;");
  replace_all(text, ">", "&gt;");
  courier_.send(to, R"({"text":)" + quote(text) + '}');
}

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
