#include "gateway/http/router.hpp"

#include <algorithm>

#include "gateway/http/refusals.hpp"
#include "gateway/http/request_checks.hpp"
#include "sluice/core/text.hpp"
#include "sluice/net/contain.hpp"
#include "sluice/telemetry/log.hpp"

namespace sluice::gateway {
namespace {

Dialect client_dialect(const net::MessageHead& request, const std::optional<dialect::Endpoint>& endpoint) {
  if (endpoint) return endpoint->dialect;
  if (contains(request.path(), "/v1beta/") || request.headers.has("x-goog-api-key")) return Dialect::gemini;
  return request.headers.has("anthropic-version") ? Dialect::anthropic : Dialect::openai;
}

Forwarded forwarded_by_proxy(const config::Config& config, net::Exchange& exchange) {
  if (config.trusted_proxies.empty()) return {};
  return read_forwarded(exchange.peer(), exchange.request().headers, config.trusted_proxies);
}

Failure no_such_route(Dialect client) {
  return {.code = ErrorCode::not_found,
          .message = client == Dialect::gemini
                         ? "Sluice has no such route. Of Gemini's API, it serves only /v1beta/models."
                         : "Sluice has no such route. A client's base URL should end in /v1; GET /v1/models "
                           "lists the models.",
          .final = true};
}

}  // namespace

net::Task<> Router::handle(std::shared_ptr<const Snapshot> snapshot, net::Exchange& exchange) {
  const std::string_view path = dialect::bare_path(exchange.request().path());
  const auto endpoint = dialect::endpoint_at(path);
  Reply reply(exchange, client_dialect(exchange.request(), endpoint));
  try {
    add_cors_headers(snapshot->config(), exchange.request(), reply.headers());
    const Forwarded forwarded = forwarded_by_proxy(snapshot->config(), exchange);
    const RequestContext context{*snapshot, exchange, reply, path, endpoint, forwarded, authenticator_};
    if (const Result<RouteHandler*> handler = handler_for(context)) {
      const std::optional<std::string> issuer =
          authenticator_.issuer_to_refresh(*snapshot, exchange.request());
      if (issuer) co_await authenticator_.refresh(*issuer, exchange.waiter());
      const Rejection rejection = co_await (*handler)->handle(context);
      if (rejection) reject(context, *rejection);
    } else {
      reject(context, handler.error());
    }
  } catch (...) {
    net::log_exception("a request");
    reply.end_after_exception(internal_error());
  }
}

Result<RouteHandler*> Router::handler_for(const RequestContext& context) const {
  if (const auto& problem = context.exchange.problem()) return *problem;
  const auto found =
      std::ranges::find_if(handlers_, [&](const RouteHandler* handler) { return handler->serves(context); });
  if (found == handlers_.end() || !(*found)->accepts_any_host()) {
    if (auto failure = check_host_and_origin(context.snapshot, context.head(), context.forwarded))
      return std::move(*failure);
  }
  if (found == handlers_.end()) return no_such_route(context.reply.dialect());
  return *found;
}

// A rejected request has no row in the ledger, so that strangers cannot fill the disk.
void Router::reject(const RequestContext& context, const Failure& failure) {
  using telemetry::Level;
  metrics_.count_turned_away(name_of(failure.code));
  context.reply.refuse(failure);
  telemetry::Line(failure.code == ErrorCode::not_found ? Level::debug : Level::info, "refused")
      .add("id", context.reply.request_id())
      .add("status", failure.status())
      .add("outcome", name_of(failure.code))
      .add("client", context.forwarded.client)
      .add("cause", failure.log_note);
}

}  // namespace sluice::gateway
