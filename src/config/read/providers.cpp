#include <fmt/format.h>

#include <algorithm>

#include "readers.hpp"
#include "sluice/config/presets.hpp"
#include "sluice/config/small_file.hpp"
#include "sluice/core/text.hpp"

namespace sluice::config {
namespace {

// `from` says where the key came from, as " in ${NAME}".
std::optional<std::string> checked_key(const Node& node, std::string_view from, std::string_view text,
                                       Config& config) {
  const std::string_view key = trim(text);
  const auto* const odd = std::ranges::find_if(key, [](unsigned char c) { return c <= ' ' || c > '~'; });
  if (!key.empty() && odd == key.end()) return config.secrets.emplace_back(key);
  if (!node.document().options().needs_secrets) return std::nullopt;
  if (key.empty()) {
    node.error(fmt::format("the key{} is empty; set it, or leave this setting out", from));
  } else {
    node.error(fmt::format("the key{} has a space or an invisible character at position {}; copy it again",
                           from, odd - key.begin() + 1));
  }
  return std::nullopt;
}

void read_provider_keys(Section& section, Provider& provider, Config& config) {
  const auto add = [&](const Node& node, std::optional<std::string> text) {
    if (auto key = checked_secret(node, std::move(text), config)) provider.keys.push_back(std::move(*key));
  };
  const Node keys = section["api_key"];
  const Node key_file = section["api_key_file"];
  if (keys.exists() && key_file.exists()) key_file.error("give api_key or api_key_file, not both");
  provider.key_setting = key_file.exists() ? key_file.path() : keys.path();
  for (const Node& key : keys.items_or_self()) add(key, key.text());

  const auto path = as_file_path(key_file);
  if (!path || !key_file.document().options().needs_secrets) return;
  const auto text = read_small_file(*path);
  if (!text) {
    key_file.error(fmt::format("cannot read {}: {}", path->string(), text.error().reason));
    return;
  }
  if (trim(*text).empty()) add(key_file, "");
  for (const auto line : split_list(*text, '\n')) add(key_file, std::string(line));
}

void read_headers(const Node& node, Provider& provider, Config& config) {
  constexpr std::array own{"host",       "content-length", "transfer-encoding",
                           "connection", "expect",         "accept-encoding"};
  for (const Node& header : node.entries()) {
    const std::string value(trim(header.text().value_or("")));
    if (!Headers::is_valid_name(header.key())) {
      header.error("this is not a valid header name");
    } else if (std::ranges::find(own, to_lower(header.key())) != own.end()) {
      header.error("Sluice sets this header itself; remove it");
    } else if (printable(value, 8192) != value) {
      header.error("a header's value must be one line of at most 8 KiB");
    }
    provider.headers.add(header.key(), value);
    if (contains(header.source(), "${") || names_a_secret(header.key())) {
      config.secrets.push_back(value.substr(value.rfind(' ') + 1));
    }
  }
}

// A name selects a preset only without a base_url, so that a key never goes to an address that it is not for.
const Preset* read_preset_of(const Node& node, Section& section) {
  const Node named = section["preset"];
  if (!named.exists() && section["base_url"].exists()) return nullptr;
  const std::string name = named.exists() ? named.text().value_or("") : node.key();
  if (const Preset* preset = find_preset(name)) return preset;
  std::vector<std::string> names;
  for (const Preset& preset : presets()) names.push_back(preset.name);
  if (named.exists()) {
    named.unknown("preset", name, names);
  } else if (!node.exists() || node.is_map()) {
    node.error(
        fmt::format(R"("base_url" is required, unless the name or `preset` is one of: {})", join(names)));
  }
  return nullptr;
}

std::optional<BaseUrl> url_from_variable(const Node& node, const Preset& preset, const Config& config) {
  const LoadOptions& options = node.document().options();
  const std::string name = preset.url_variable_in(options.environment);
  if (name.empty()) return std::nullopt;
  auto url = parse_base_url(variable(options.environment, name));
  if (url && !is_own_address(*url, config.listen)) return std::move(*url);
  if (options.needs_secrets)
    node.error(fmt::format("{}: {}", name,
                           url ? "it points at Sluice itself; unset it, or set base_url" : url.error()));
  return std::nullopt;
}

void read_address(const Node& node, Section& section, Provider& provider, const Config& config) {
  std::optional<BaseUrl> url = read_base_url(section["base_url"]);
  if (const Preset* preset = provider.preset) {
    if (!section["base_url"].exists()) url = url_from_variable(node, *preset, config);
    provider.url = url.value_or(preset->url);
    // The makers' SDKs differ on whether a base URL has the path.
    if (provider.url.path.empty() && provider.url.address == preset->url.address)
      provider.url.path = preset->url.path;
    if (provider.url.path == preset->url.path) provider.url.messages_path = preset->url.messages_path;
    // A proxy may not forward the maker's other endpoints.
    const bool has_all = preset->goes_first || provider.url.address == preset->url.address;
    provider.dialects = has_all ? preset->dialects : std::vector{preset->dialects.front()};
  } else {
    assign(provider.url, url);
  }
  provider.dialects = read_dialects(section["dialect"], provider.dialects);
  if (auto path = section["messages_path"].text()) {
    const auto resolved = provider.url.resolve(*path);
    if (!path->starts_with('/') || !resolved || resolved->path != *path)
      section["messages_path"].expected("a path, such as /anthropic/v1");
    if (path->ends_with('/')) path->pop_back();
    provider.url.messages_path = *path;
  }
}

void read_key_variable(const Node& node, const Preset& preset, Provider& provider, Config& config) {
  const LoadOptions& options = node.document().options();
  const std::string name = preset.key_variable_in(options.environment);
  if (name.empty()) {
    if (!preset.is_local && options.needs_secrets)
      node.error(fmt::format("it has no key; set {}, or give api_key", preset.key_variables.front()));
    return;
  }
  const std::string source = "${" + name + '}';
  provider.key_setting += " (" + source + ')';
  if (auto key = checked_key(node, " in " + source, variable(options.environment, name), config))
    provider.keys.push_back(std::move(*key));
}

std::optional<Provider::Unlisted> read_unlisted(const Node& node, const Provider& provider, bool is_open) {
  const Preset* preset = provider.preset;
  std::optional<Provider::Unlisted> of_preset;
  if (preset != nullptr) {
    of_preset = {.patterns = preset->patterns,
                 .takes_known = true,
                 .goes_last = !preset->goes_first || provider.name != preset->name};
  }
  if (!node.exists()) return is_open ? of_preset : std::nullopt;
  if (preset != nullptr && (node.source() == "true" || node.source() == "false"))
    return node.source() == "true" ? of_preset : std::nullopt;
  if (!node.is_map()) return Provider::Unlisted{.patterns = node.texts_or_none()};
  Section section(node);
  Provider::Unlisted unlisted;
  if (section["match"].exists() || (!of_preset && !section["prefix"].exists())) {
    unlisted.patterns = section.required("match").texts_or_none();
  } else if (of_preset && !section["prefix"].exists()) {
    unlisted = *of_preset;
  }
  unlisted.prefixes = section["prefix"].texts_or_none();
  if (std::ranges::any_of(unlisted.prefixes,
                          [](const std::string& prefix) { return prefix.empty() || is_glob(prefix); }))
    section["prefix"].expected("plain text such as openai/");
  if (auto written = read_price(section["price"], false)) unlisted.price = std::move(written->price);
  return unlisted;
}

}  // namespace

std::vector<Dialect> read_dialects(const Node& node, const std::vector<Dialect>& otherwise) {
  std::vector<Dialect> dialects;
  for (const Node& item : node.items_or_self()) {
    const auto dialect = as_choice<Dialect>(item, {dialect_names.begin(), dialect_names.end()});
    if (dialect) dialects.push_back(*dialect);
  }
  return dialects.empty() ? otherwise : dialects;
}

std::optional<BaseUrl> read_base_url(const Node& node) {
  const auto text = node.text();
  if (!text) return std::nullopt;
  auto url = parse_base_url(*text);
  if (url) return std::move(*url);
  node.error(url.error());
  return std::nullopt;
}

std::optional<std::string> checked_secret(const Node& node, std::optional<std::string> text, Config& config) {
  if (!text) return std::nullopt;
  const std::string source = node.source();
  const auto in_variable = [](char c) { return c == '_' || (c >= 'A' && c <= 'Z'); };
  if (source.size() > 1 && source[0] == '$' && std::ranges::all_of(source.substr(1), in_variable)) {
    node.error(fmt::format("write the variable as ${{{}}}", source.substr(1)));
    return std::nullopt;
  }
  return checked_key(node, source.starts_with("${") && !contains(source, ":-") ? " in " + source : "", *text,
                     config);
}

std::shared_ptr<const Provider> read_provider(const Node& node, bool is_open, Config& config) {
  Section section(node);
  Provider provider{.name = node.key()};
  provider.hosting = read_hosting(section, provider);
  if (!section["cloud"].exists()) {
    provider.preset = read_preset_of(node, section);
    read_address(node, section, provider, config);
  }
  const Preset* preset = provider.preset;
  read_provider_keys(section, provider, config);
  if (preset != nullptr) {
    if (!section["api_key"].exists() && !section["api_key_file"].exists() &&
        !section["api_key_command"].exists())
      read_key_variable(node, *preset, provider, config);
    provider.surcharge = preset->surcharge;
    provider.reported_cost = preset->reported_cost;
  }
  read_headers(section["headers"], provider, config);
  provider.tls_files = read_tls_files(section, provider.url.tls);
  provider.credentials = read_credentials(section, provider, config);
  if (section["surcharge"].exists()) provider.surcharge = read_surcharge(section["surcharge"]);
  Section pricing(section["pricing"]);
  provider.pricing = read_price_terms(pricing);
  assign(provider.reported_cost, as_boolean(section["reported_cost"]));
  provider.limits = read_limits(section["limits"]);
  provider.unlisted = read_unlisted(section["unlisted"], provider, is_open);
  provider.quirks = read_quirks(section["quirks"]);
  provider.wordings = read_wordings(section, nullptr);
  return std::make_shared<Provider>(std::move(provider));
}

}  // namespace sluice::config
