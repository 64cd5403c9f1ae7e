#include "route.hpp"

#include <algorithm>

#include "cloud/credentials.hpp"
#include "cloud/encoding.hpp"
#include "sluice/config/rule_match.hpp"
#include "sluice/core/text.hpp"

namespace sluice::mock {
namespace {

using dialect::Operation;

bool consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Removes the text up to the next slash, and returns it decoded.
std::string consume_segment(std::string_view& path) {
  const std::string_view segment = path.substr(0, path.find('/'));
  path.remove_prefix(segment.size());
  return percent_decoded(segment);
}

// "/v1/chat/completions" and the like, which have all else in the body.
std::optional<Route> dialect_route(std::string_view path, Cloud cloud) {
  const auto endpoint = dialect::endpoint_at(dialect::bare_path(path));
  if (!endpoint || endpoint->dialect == Dialect::gemini || endpoint->operation == Operation::complete ||
      endpoint->operation == Operation::embed)
    return std::nullopt;
  return Route{.endpoint = *endpoint, .cloud = cloud};
}

// ".../models/NAME:METHOD"
std::optional<Route> google_route(std::string_view path, Cloud cloud) {
  if (!glob_matches("*/models/?*:*", path)) return std::nullopt;
  const std::string_view last = path.substr(path.rfind('/') + 1);
  const std::string_view method = last.substr(last.rfind(':') + 1);
  Route route{.endpoint = {Dialect::gemini},
              .cloud = cloud,
              .model = percent_decoded(last.substr(0, last.rfind(':'))),
              .stream = method.starts_with("stream")};
  if (cloud == Cloud::vertex && contains(path, "/publishers/anthropic/")) {
    if (last == "count-tokens:rawPredict") return Route{{Dialect::anthropic, Operation::count_tokens}, cloud};
    route.endpoint.dialect = Dialect::anthropic;
    return method == "rawPredict" || method == "streamRawPredict" ? std::optional(route) : std::nullopt;
  }
  if (method == "countTokens") route.endpoint.operation = Operation::count_tokens;
  const bool generates = method == "generateContent" || method == "streamGenerateContent";
  return generates || route.only_counts() ? std::optional(route) : std::nullopt;
}

std::optional<Route> vertex_route(std::string_view path) {
  if (glob_matches("*/locations/?*/endpoints/openapi/chat/completions", path))
    return Route{.cloud = Cloud::vertex};
  if (!glob_matches("*/locations/?*/publishers/?*/models/*", path)) return std::nullopt;
  return google_route(path, Cloud::vertex);
}

// What follows "/model/". The id is one segment, so an ARN's slash must be escaped.
std::optional<Route> invoke_route(std::string_view path) {
  Route route{.endpoint = {Dialect::anthropic}, .cloud = Cloud::bedrock, .model = consume_segment(path)};
  route.stream = path == "/invoke-with-response-stream";
  if (path == "/count-tokens") route.endpoint.operation = Operation::count_tokens;
  const bool is_known = path == "/invoke" || route.stream || route.only_counts();
  return is_known && !route.model.empty() ? std::optional(route) : std::nullopt;
}

// What follows "/openai/deployments/".
std::optional<Route> deployment_route(std::string_view path, std::string_view query) {
  Route route{.cloud = Cloud::azure, .model = consume_segment(path)};
  const bool is_known = path == "/chat/completions" && !form_value(query, "api-version").empty();
  return is_known && !route.model.empty() ? std::optional(route) : std::nullopt;
}

// Bedrock and Azure both have "/anthropic/v1/..." and "/openai/v1/...".
std::optional<Route> shared_route(std::string_view path, const Headers& headers) {
  const bool is_for_claude = consume(path, "/anthropic");
  if ((!is_for_claude && !consume(path, "/openai")) || !path.starts_with("/v1/")) return std::nullopt;
  auto route = dialect_route(path, has_sigv4(headers) ? Cloud::bedrock : Cloud::azure);
  if (!route || route->is_claude() != is_for_claude) return std::nullopt;
  route->may_be_bedrock = !headers.has("api-key");
  return route;
}

}  // namespace

std::optional<Route> route_of(const net::MessageHead& request) {
  std::string_view path = request.path();
  // Mantle has OpenAI's own paths.
  if (auto route = dialect_route(path, has_sigv4(request.headers) ? Cloud::bedrock : Cloud::none))
    return route;
  if (consume(path, "/model/")) return invoke_route(path);
  if (consume(path, "/v1/projects/") || consume(path, "/v1beta1/projects/")) return vertex_route(path);
  if (consume(path, "/openai/deployments/")) return deployment_route(path, request.query());
  if (auto route = shared_route(path, request.headers)) return route;
  return google_route(path, Cloud::none);
}

std::string_view without_bedrock_prefixes(std::string_view model) {
  if (model.starts_with("arn:")) model = config::without_vendor(model);
  // A dot after a digit belongs to a version, as in gpt-4.1.
  for (auto dot = model.find('.'); dot != std::string_view::npos; dot = model.find('.')) {
    if (std::ranges::any_of(model.substr(0, dot), is_digit)) break;
    model.remove_prefix(dot + 1);
  }
  return model;
}

}  // namespace sluice::mock
