#include "sluice/config/starter.hpp"

#include <fmt/format.h>

#include "read/readers.hpp"
#include "sluice/config/environment.hpp"
#include "sluice/config/small_file.hpp"
#include "sluice/core/escape.hpp"
#include "sluice/core/text.hpp"

namespace sluice::config {
namespace {

constexpr std::string_view opening =
    R"(# Sluice's config. `sluice check --probe` tries it, and `sluice connect CLIENT` sets up an agent.
# ${NAME} is read from the environment, or from a .env file beside this one.

listen: 127.0.0.1:8787 # to serve others, run `sluice keys create NAME` and change it to 0.0.0.0:8787

)";

constexpr std::string_view without_providers =
    R"(# Serves each provider whose key is set, and with none the simulated model `demo`. The keys:
#   {}
builtin_catalogue: true

# For any other server, such as Ollama, replace that line with your own providers and models:
# providers:
#   local: {{base_url: "http://localhost:11434/v1"}}
# models:
#   coder: {{provider: local, upstream_model: "qwen3-coder:30b", context_window: 65536, price: 0}}
)";

constexpr std::string_view closing = R"(
# Nothing is limited until you say so. This gives each project folder a budget; every model that
# it can reach, an `unlisted` one too, then needs a price.
# workspaces:
#   "*": {limits: {concurrency: 6, daily_usd: 20}}
)";

// The rest of the text, from the first line with that beginning.
std::string_view from_line(std::string_view text, const std::string& start) {
  return text.substr(text.find('\n' + start) + 1);
}

std::string_view first_line(std::string_view text) {
  return text.substr(0, text.find('\n') + 1);
}

// One entry of a section, as it is written there.
std::string entry_text(std::string_view section, const std::string& name) {
  std::string_view rest = from_line(section, "  " + name + ':');
  std::string entry;
  do {
    entry += first_line(rest);
    rest.remove_prefix(first_line(rest).size());
  } while (rest.starts_with("   "));
  return entry;
}

// Writes out a base_url of the form ${NAME:-default}. Agents read those variables too, and once one of them
// points at Sluice the config must not follow it. A URL that may hold a secret stays in its variable.
void pin_base_url(std::string& entry, const Provider& provider, const Environment& environment) {
  constexpr std::string_view label = "base_url: ";
  const auto begin = entry.find(label) + label.size();
  const std::string written = entry.substr(begin, entry.find('\n', begin) - begin);
  const auto dash = written.find(":-");
  if (dash == std::string::npos) return;
  const std::string name = written.substr(2, dash - 2);
  const std::string_view url = variable(environment, name);
  std::string pinned = written.substr(dash + 2, written.size() - dash - 3);
  if (!url.empty()) {
    const bool may_hold_secret = !provider.url.query.empty() || contains(url, provider.keys.front());
    pinned = may_hold_secret ? "${" + name + '}' : quote(url) + " # from " + name;
  }
  entry.replace(begin, written.size(), pinned);
}

std::string providers_text(const Config& config, const Environment& environment) {
  std::string text = "providers: # `unlisted` forwards the model names that are not below, with no price\n";
  for (const auto& provider : config.catalogue.providers()) {
    std::string entry = entry_text(from_line(builtin_catalogue, "providers:"), provider->name);
    pin_base_url(entry, *provider, environment);
    text += entry;
  }
  return text;
}

std::string models_text(const Config& config) {
  const std::string_view section = from_line(builtin_catalogue, "models:");
  std::string text(first_line(section));
  for (const ModelPtr& model : config.catalogue.models()) text += entry_text(section, model->name);
  return text;
}

std::string routes_text(const Config& config) {
  std::string text =
      "routes: # these make the model `auto`: the first match wins, and its chain is tried in order\n";
  for (const Route& route : config.routes) {
    std::vector<std::string> chain;
    chain.reserve(route.chain.size());
    for (const ModelPtr& model : route.chain) chain.push_back(model->name);
    const std::string tasks = route.match.task.empty() ? "" : ", task: [" + join(route.match.task) + ']';
    text += fmt::format("  - name: {}\n    match: {{model: {}{}}}\n    chain: [{}]\n", route.name,
                        route.match.model.front(), tasks, join(chain));
  }
  return text;
}

}  // namespace

Result<Starter, ConfigErrors> make_starter(const std::filesystem::path& file, Environment environment) {
  if (const auto dotenv = read_small_file(file.parent_path() / ".env")) add_dotenv(*dotenv, environment);
  const auto config = load_builtin({.environment = environment});
  if (!config) return config.error();

  Starter starter{.yaml = std::string(opening), .warnings = config->warnings};
  for (const auto& provider : config->catalogue.providers()) starter.providers.push_back(provider->name);
  if (starter.providers.empty()) {
    starter.yaml += fmt::format(without_providers, join(builtin_key_variables()));
  } else {
    starter.yaml += fmt::format("{}\n{}\n{}{}", providers_text(*config, environment), models_text(*config),
                                routes_text(*config), closing);
  }
  return starter;
}

}  // namespace sluice::config
