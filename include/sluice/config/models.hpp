#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sluice/config/address.hpp"
#include "sluice/config/quirks.hpp"
#include "sluice/core/dialect.hpp"
#include "sluice/core/headers.hpp"
#include "sluice/core/limits.hpp"
#include "sluice/core/price.hpp"

namespace sluice::config {

struct Provider {
  struct Unlisted {
    std::vector<std::string> patterns;
    std::optional<Price> price;
  };

  std::string name;
  std::vector<Dialect> dialects{Dialect::openai};
  BaseUrl url;
  std::vector<std::string> keys;  // a pool; none for a provider that takes no key
  std::string key_setting;        // what to fix when a key is refused: "providers.relay.api_key"
  Headers headers;
  std::string ca_file;
  Rates surcharge;
  Limits limits;
  std::optional<Unlisted> unlisted;
  QuirkChanges quirks;
};

struct Model {
  std::string name;
  std::shared_ptr<const Provider> provider;
  std::string upstream_name;
  std::vector<Dialect> dialects;
  std::vector<std::string> aliases;
  std::vector<std::string> fallback;
  std::optional<Tokens> context_window;
  std::optional<Tokens> max_output_tokens;
  std::optional<Price> price;  // with the provider's surcharge
  Limits limits;
  Quirks quirks;
  bool listed = true;  // false for a name that a provider's `unlisted` let through
};

using ModelPtr = std::shared_ptr<const Model>;
using Chain = std::vector<ModelPtr>;

// "Anthropic/Claude-Sonnet-4.5-20250929" becomes "claude-sonnet-4-5".
std::string loose_name(std::string_view name);

// Providers and models, found by the names people type.
class Catalogue {
 public:
  static constexpr std::size_t longest_model_name = 256;

  void set_quirk_rules(std::vector<QuirkRule> rules) { quirk_rules_ = std::move(rules); }
  void add(std::shared_ptr<const Provider> provider) { providers_.push_back(std::move(provider)); }
  void add(ModelPtr model);

  const std::vector<std::shared_ptr<const Provider>>& providers() const { return providers_; }
  const Chain& models() const { return models_; }
  std::vector<std::string> model_names() const;

  // By its name, an alias or its upstream name.
  ModelPtr find_exact(std::string_view name) const;
  // By its loose name, where only one model has that.
  ModelPtr find_loosely(std::string_view name) const;
  // From the first provider whose `unlisted` takes the name.
  ModelPtr find_unlisted(std::string_view name) const;
  // Tries the three lookups above, in order.
  ModelPtr find(std::string_view name) const;

  Quirks quirks_of(const Provider& provider, std::string_view upstream_name) const;

 private:
  using Index = std::map<std::string, ModelPtr, std::less<>>;

  std::vector<QuirkRule> quirk_rules_;
  std::vector<std::shared_ptr<const Provider>> providers_;
  Chain models_;
  Index by_name_;
  Index by_upstream_name_;
  Index by_loose_name_;  // null where several models share it
};

}  // namespace sluice::config
