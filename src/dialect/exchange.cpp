#include "sluice/dialect/exchange.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "chat/chat.hpp"
#include "pass_through.hpp"
#include "sluice/core/text.hpp"

namespace sluice::dialect {
namespace {

// Lists of what may pass, so that no credential of the client's reaches a provider, whatever its name.
constexpr auto request_header_prefixes = std::to_array<std::string_view>(
    {"anthropic-", "openai-beta", "x-codex-", "x-openai-", "x-claude-code-", "x-app", "originator",
     "session-id", "thread-id", "x-session-", "http-referer", "x-title"});
constexpr auto response_header_prefixes = std::to_array<std::string_view>(
    {"anthropic-", "x-codex-", "openai-model", "openai-processing-ms", "request-id", "x-ratelimit-"});

void copy_headers(const Headers& from, std::span<const std::string_view> prefixes, const Headers& overriding,
                  Headers& to) {
  for (std::size_t i = 0; i < from.size(); ++i) {
    const Headers::Field field = from[i];
    const auto starts_it = [&](std::string_view prefix) { return starts_ignoring_case(field.name, prefix); };
    if (std::ranges::any_of(prefixes, starts_it) && !overriding.has(field.name))
      to.add(field.name, field.value);
  }
}

void add_headers(const Request& request, const Headers& client_headers, const Target& target,
                 Outgoing& outgoing) {
  const Headers& configured = target.model.provider->headers;
  const auto add = [&](std::string_view name, std::string_view value) {
    if (!configured.has(name)) outgoing.headers.add(name, value);
  };
  add("Content-Type", "application/json");
  add("Accept", request.summary.stream ? "text/event-stream" : "application/json");
  add("Accept-Encoding", "identity");
  add("User-Agent", client_headers.has("user-agent") ? client_headers.get("user-agent") : "sluice");
  if (const std::string& header = target.model.quirks.key_header; !target.key.empty()) {
    if (header.empty() || equals_ignoring_case(header, "authorization")) {
      add("Authorization", "Bearer " + std::string(target.key));
    } else {
      add(header, target.key);
    }
  }
  copy_headers(client_headers, request_header_prefixes, configured, outgoing.headers);
  outgoing.headers.add_all(configured);
}

}  // namespace

std::optional<Tokens> output_cap(const RequestSummary& request, const config::Route* route,
                                 const config::Model& model) {
  const auto route_cap = route == nullptr ? std::nullopt : route->max_output_tokens;
  if (request.endpoint.operation > Operation::complete || (!request.output_cap && !route_cap))
    return std::nullopt;
  return std::min({request.output_cap.value_or(most_tokens), route_cap.value_or(most_tokens),
                   model.max_output_tokens.value_or(most_tokens)});
}

std::optional<Dialect> provider_dialect(Endpoint endpoint, const config::Model& model) {
  if (std::ranges::count(model.dialects, endpoint.dialect) > 0) return endpoint.dialect;
  return std::nullopt;
}

Result<Outgoing, Fault> prepare(const Request& request, const Headers& client_headers, const Target& target) {
  const auto dialect = provider_dialect(request.summary.endpoint, target.model);
  if (!dialect) {
    return Fault{.kind = FaultKind::unsupported,
                 .cause = fmt::format("this endpoint needs a provider of dialect {}",
                                      name_of(request.summary.endpoint.dialect))};
  }
  Outgoing outgoing{.dialect = *dialect};
  outgoing.target =
      target.model.provider->url.target(*dialect, chat::path_of(request.summary.endpoint.operation));
  add_headers(request, client_headers, target, outgoing);
  outgoing.body = chat::splice(request, target, outgoing.dropped);
  outgoing.converter = make_pass_through(request.summary, target.model.name);
  return outgoing;
}

void copy_response_headers(const Headers& from_provider, Headers& to_client) {
  copy_headers(from_provider, response_header_prefixes, {}, to_client);
}

}  // namespace sluice::dialect
