#include "sluice/admin/key_terms.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sluice/admin/query.hpp"
#include "sluice/core/text.hpp"
#include "sluice/routing/plan.hpp"

namespace sluice::admin {

using store::KeyTerms;

void check_name(std::string_view name, std::string_view field, bool is_required) {
  if (printable(trim(name), Caller::longest_name) != name || (is_required && name.empty())) {
    throw BadInput(fmt::format("{}: expected printable text of 1 to {} bytes, with no outer spaces", field,
                               Caller::longest_name));
  }
}

void check_scopes_and_tools(const KeyTerms& terms, std::string_view option_prefix) {
  constexpr std::size_t longest_tool_name = 256;
  if (terms.scopes.empty()) throw BadInput(fmt::format("{}scopes: a key needs at least one", option_prefix));
  for (const std::string& scope : terms.scopes)
    one_of(scope, config::key_scope_names, fmt::format("{}scopes: unknown scope", option_prefix));
  for (const std::string& tool : terms.tools) {
    const std::string shown = printable(trim(tool), longest_tool_name);
    if (shown == tool && (contains(tool, "__") || is_glob(tool))) continue;
    throw BadInput(fmt::format(
        R"({}tools: "{}" is not of the form server__tool; for all of a server's, write server__*)",
        option_prefix, shown));
  }
  if (!terms.tools.empty() && std::ranges::count(terms.scopes, "mcp") == 0)
    throw BadInput(
        fmt::format("{0}tools: a key needs the scope mcp to use tools; add it to {0}scopes", option_prefix));
}

void check_models(const config::Config& config, const KeyTerms& terms, std::string_view option_prefix) {
  for (const std::string& model : terms.models) {
    if (is_glob(model) || routing::resolve_name(config, model)) continue;
    throw BadInput(fmt::format(R"({}models: unknown model "{}"; the closest are: {})", option_prefix, model,
                               join(closest(model, routing::usable_names(config, nullptr), 3))));
  }
}

KeyTerms terms_of(const config::Key& key) {
  KeyTerms terms{.name = key.name,
                 .user = key.user,
                 .workspace = key.workspace,
                 .models = key.models,
                 .tools = key.tools};
  for (const config::KeyScope scope : key.scopes)
    terms.scopes.emplace_back(config::key_scope_names.at(static_cast<std::size_t>(scope)));
  return terms;
}

}  // namespace sluice::admin
