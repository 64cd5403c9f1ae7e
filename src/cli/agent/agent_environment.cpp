#include "agent_environment.hpp"

#include <algorithm>
#include <array>

#include "sluice/config/presets.hpp"
#include "sluice/config/small_file.hpp"
#include "sluice/core/text.hpp"

namespace sluice::cli {
namespace {

constexpr std::string_view claude_login_variable = "CLAUDE_CODE_OAUTH_TOKEN";

// Agents and clouds read these, beside the presets' own. A cloud account's general credentials, such as
// AWS_ACCESS_KEY_ID, stay: the agent's work may need them.
constexpr auto other_key_variables = std::to_array<std::string_view>(
    {"ANTHROPIC_AUTH_TOKEN", claude_login_variable, "ANTHROPIC_FOUNDRY_API_KEY", "AWS_BEARER_TOKEN_BEDROCK",
     "AZURE_API_KEY", "AZURE_OPENAI_API_KEY", "CODEX_API_KEY", "GOOGLE_API_KEY",
     "GOOGLE_GENERATIVE_AI_API_KEY"});

bool is_usual_key_variable(const std::string& name) {
  const auto reads_it = [&](const config::Preset& preset) {
    return std::ranges::count(preset.key_variables, name) > 0;
  };
  return std::ranges::count(other_key_variables, name) > 0 ||
         std::ranges::any_of(config::presets(), reads_it);
}

bool is_key_of(const config::Provider& provider, std::string_view value) {
  for (std::size_t i = 0; i < provider.headers.size(); ++i) {
    const Headers::Field header = provider.headers[i];
    if (config::names_a_secret(header.name) && header.value.ends_with(value)) return true;
  }
  return std::ranges::count(provider.keys, value) > 0;
}

bool is_key_in(const config::Config& config, std::string_view value) {
  // A local server's key may be a word such as "none", which other variables hold by chance.
  constexpr std::size_t shortest_real_key = 8;
  const auto uses_it = [&](const auto& provider) { return is_key_of(*provider, value); };
  return value.size() >= shortest_real_key &&
         (std::ranges::any_of(config.catalogue.providers(), uses_it) ||
          std::ranges::count(config.keys, value, &config::Key::secret) > 0);
}

}  // namespace

std::vector<std::string> remove_provider_keys(config::Environment& environment,
                                              const config::Config* config) {
  std::vector<std::string> removed;
  std::erase_if(environment, [&](const auto& variable) {
    const std::string_view value = trim(variable.second);
    const bool is_key = variable.first != key_variable && (is_usual_key_variable(variable.first) ||
                                                           (config != nullptr && is_key_in(*config, value)));
    if (is_key && !value.empty()) removed.push_back(printable(variable.first, 128));
    return is_key;
  });
  return removed;
}

bool has_subscription(const Client& client, const config::Environment& environment) {
  if (client.name == "claude-code" && !config::variable(environment, claude_login_variable).empty())
    return true;
  const SavedLogin& login = client.login;
  if (login.file.empty()) return false;
  std::filesystem::path folder = config::variable(environment, login.folder_variable);
  if (folder.empty())
    folder = std::filesystem::path(config::variable(environment, "HOME")) / login.usual_folder;
  const auto text = config::read_small_file(folder / login.file);
  return text && contains(*text, login.marker);
}

void exempt_from_proxy(const std::string& host, config::Environment& environment) {
  const auto names_a_proxy = [](const auto& variable) {
    const std::string name = to_lower(variable.first);
    return name == "http_proxy" || name == "https_proxy" || name == "all_proxy";
  };
  if (std::ranges::none_of(environment, names_a_proxy)) return;
  std::string hosts(config::variable(environment, "no_proxy"));
  if (hosts.empty()) hosts = config::variable(environment, "NO_PROXY");
  if (trim(hosts) == "*") return;
  environment["no_proxy"] = environment["NO_PROXY"] = hosts.empty() ? host : hosts + ',' + host;
}

}  // namespace sluice::cli
