#pragma once

#include "sluice/config/load.hpp"
#include "support/basics.hpp"

namespace sluice::test {

inline const std::string two_models = R"(providers:
  p: {base_url: p.example}
  q: {base_url: q.example}
models:
  a: {provider: p, price: 0, fallback: [b]}
  b: {provider: q, price: 0, upstream_model: vendor/b-1.5, aliases: [bee]}
)";

inline config::Config loaded(std::string_view yaml, const config::Environment& environment = {}) {
  auto config = config::load_text(yaml, "none/sluice.yaml", {.environment = environment});
  if (!config) throw std::runtime_error(join(config.error(), "\n"));
  return std::move(*config);
}

inline std::string names_of(const config::Chain& chain) {
  std::vector<std::string> names;
  for (const auto& model : chain) names.push_back(model->name);
  return join(names, " ");
}

}  // namespace sluice::test
