#include "request_build.hpp"

#include <algorithm>

#include "gemini/gemini.hpp"
#include "sluice/core/text.hpp"

namespace sluice::dialect {
namespace {

const config::Route* applicable_route(const RequestBuild& build) {
  return build.request.summary.endpoint.operation <= Operation::complete ? build.target.route : nullptr;
}

}  // namespace

bool RequestBuild::refuses(std::string_view param) const {
  const auto is_other_spelling = [&](const std::string& refused) {
    return gemini::camel_case(refused) == param;
  };
  return quirks().refuses(provider, param) ||
         (provider == Dialect::gemini && std::ranges::any_of(quirks().refused_params, is_other_spelling));
}

bool RequestBuild::client_sets(std::string_view param) const {
  const wire::Json root = request.root();
  return root[param] ||
         (request.summary.endpoint.dialect == Dialect::gemini && root[gemini::camel_case(param)]);
}

bool RequestBuild::is_in_path(std::string_view field) const {
  return provider == Dialect::anthropic && std::ranges::count(target.fields_in_path, field) > 0;
}

bool RequestBuild::refuses_reasoning() const {
  return quirks().reasoning_replay == config::ReasoningReplay::refused &&
         may_remove(quirks().presumed.reasoning_replay);
}

bool RequestBuild::adds_cache_marks() const {
  return request.summary.endpoint.operation == Operation::converse &&
         dialect::adds_cache_marks(provider, quirks(), target.cache_marks);
}

std::optional<config::Thinking> RequestBuild::route_thinking() const {
  const config::Route* route = applicable_route(*this);
  return route == nullptr ? std::nullopt : route->thinking;
}

std::span<const config::Param> RequestBuild::route_params() const {
  const config::Route* route = applicable_route(*this);
  if (route == nullptr) return {};
  return route->params;
}

void RequestBuild::drop(std::string_view name) {
  constexpr std::size_t most_names = 32;
  constexpr std::size_t longest_name = 64;
  if (dropped.size() == most_names) return;
  std::string safe(name.substr(0, longest_name));
  std::ranges::replace_if(safe, [](char c) { return !is_alphanumeric(c) && c != '.' && c != '-'; }, '_');
  if (std::ranges::find(dropped, safe) == dropped.end()) dropped.push_back(std::move(safe));
}

}  // namespace sluice::dialect
