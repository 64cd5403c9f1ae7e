#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/config/models.hpp"

namespace sluice::config {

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
