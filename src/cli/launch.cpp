#include "launch.hpp"

#include <algorithm>

#include "control.hpp"
#include "sluice/core/json_value.hpp"
#include "sluice/core/text.hpp"
#include "sluice/wire/json_document.hpp"

namespace sluice::cli {
namespace {

// All configs without a data_dir share the default one, so the daemon there may have a different config.
std::string identity_of(const config::Config& config) {
  std::error_code ignored;
  const auto file = config.file.empty() ? config.file : std::filesystem::canonical(config.file, ignored);
  return std::to_string(stable_hash(file.string()));
}

// A shell that is set up for an agent has *_BASE_URL pointing at Sluice, which would turn a provider off.
void adopt_key_variables(wire::Json names, config::Environment& environment) {
  for (const config::Preset& preset : config::presets()) {
    for (const std::string& name : preset.key_variables) environment.erase(name);
  }
  std::erase_if(environment, [](const auto& variable) { return variable.first.ends_with("_BASE_URL"); });
  for (const wire::Json name : names) environment[name.text()] = "set-for-the-daemon";
}

}  // namespace

std::string describe_launch(const config::Config& config) {
  std::vector<std::string> variables;
  for (const auto& provider : config.catalogue.providers()) {
    if (provider->preset == nullptr) continue;
    std::ranges::copy_if(
        provider->preset->key_variables, std::back_inserter(variables),
        [&](const std::string& name) { return contains(provider->key_setting, '{' + name); });
  }
  return JsonValue::object(
             {{"config", identity_of(config)}, {"listen", config.listen.str()}, {"key_variables", variables}})
      .text();
}

config::Config load_launched_config(const Common& common) {
  config::Config own = load_config(common, Secrets::not_needed);
  const DaemonAnswer answer = ask_daemon(own.data_dir, launch_path).value_or(DaemonAnswer{});
  const auto document = wire::JsonDocument::scan(answer.body);
  if (!document || !document->root()["config"].is(identity_of(own))) return own;

  const wire::Json variables = document->root()["key_variables"];
  Common launched = common;
  if (own.file.empty() || !variables.empty()) adopt_key_variables(variables, launched.environment);
  return read_config(launched, Secrets::not_needed, {.listen = document->root()["listen"].text()});
}

std::optional<config::HostPort> address_of_daemon(const std::filesystem::path& data_dir) {
  const DaemonAnswer answer = ask_daemon(data_dir, launch_path).value_or(DaemonAnswer{});
  const auto document = wire::JsonDocument::scan(answer.body);
  if (!document) return std::nullopt;
  return listen_address(document->root()["listen"].text());
}

config::BaseUrl public_url(const std::string& text) {
  auto url = config::parse_base_url(text);
  if (!url) throw UsageError("--url: " + url.error());
  if (!url->query.empty()) throw UsageError("--url: leave out the ? and what follows it");
  if (url->path.ends_with("/v1")) url->path.resize(url->path.size() - 3);
  return *url;
}

std::string local_origin(const config::Config& config) {
  config::HostPort address = config.listen;
  if (address.host == "0.0.0.0" || address.host == "::") address.host = "127.0.0.1";
  return (config.tls ? "https://" : "http://") + address.str();
}

config::TlsFiles local_tls_files(const config::Config& config) {
  config::TlsFiles files;
  if (config.tls) files.ca_file = config.tls->cert_file;
  return files;
}

}  // namespace sluice::cli
