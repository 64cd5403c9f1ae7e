#include <fmt/format.h>

#include <algorithm>

#include "access.hpp"
#include "budgets.hpp"
#include "desk.hpp"
#include "inference.hpp"
#include "model_list.hpp"
#include "refresh.hpp"
#include "scrape.hpp"
#include "sluice/core/text.hpp"
#include "sluice/gateway/cluster_budgets.hpp"
#include "sluice/gateway/gateway.hpp"
#include "sluice/telemetry/log.hpp"

// Who answers a request, decided from its head alone.
namespace sluice::gateway {
namespace {

Dialect client_dialect(const net::MessageHead& request, const std::optional<dialect::Endpoint>& endpoint) {
  if (endpoint) return endpoint->dialect;
  return request.headers.has("anthropic-version") ? Dialect::anthropic : Dialect::openai;
}

Forwarded forwarded_by_proxy(const config::Config& config, net::Exchange& exchange) {
  if (config.trusted_proxies.empty()) return {};
  return read_forwarded(exchange.peer(), exchange.request().headers, config.trusted_proxies);
}

// A balancer's health check may come under any Host.
std::optional<Failure> check_arrival(const Visit& visit, const Forwarded& forwarded) {
  if (auto problem = visit.exchange.problem()) return problem;
  if (visit.path == "/healthz" || visit.path == "/readyz") return std::nullopt;
  return check_host_and_origin(visit.snapshot, visit.exchange.request(), forwarded);
}

void answer_readiness(const Services& services, Reply& reply) {
  auto trouble =
      services.draining ? std::optional<std::string>("Sluice is stopping") : services.ledger.error();
  if (!trouble && services.cluster) trouble = services.cluster->refusal();
  if (trouble) {
    reply.send_json(503, fmt::format(R"({{"status":"not ready","reason":{}}})", quote(*trouble)));
  } else {
    reply.send_json(200, R"({"status":"ready"})");
  }
}

// Health checks and a browser's preflight. False for any other request.
bool answer_without_key(const Services& services, const Visit& visit) {
  if (visit.path == "/healthz") {
    visit.reply.send_json(200, R"({"status":"ok"})");
  } else if (visit.path == "/readyz") {
    answer_readiness(services, visit.reply);
  } else if (visit.exchange.request().method == "OPTIONS") {
    visit.exchange.respond(204, visit.reply.headers(), "");
  } else {
    return false;
  }
  return true;
}

// The client's key, if it has that scope and only reads.
Result<const config::Key*> accept_get(const Visit& visit, config::KeyScope scope) {
  const net::MessageHead& request = visit.exchange.request();
  auto key = authenticate(visit.snapshot, request, scope);
  if (key && request.method != "GET" && request.method != "HEAD") return wrong_method(visit.reply, "GET");
  return key;
}

// The client's key, if its body is worth reading.
Result<const config::Key*> accept_inference(const Visit& visit) {
  const net::MessageHead& request = visit.exchange.request();
  auto key = authenticate(visit.snapshot, request, config::KeyScope::inference);
  if (!key) return key;
  // Codex tries a WebSocket first. This status, unlike any other, makes it use HTTP at once.
  if (equals_ignoring_case(request.headers.get("upgrade"), "websocket")) {
    return Failure{
        .code = ErrorCode::upgrade_required, .message = "Sluice has no WebSockets. Use POST.", .final = true};
  }
  if (request.method != "POST") return wrong_method(visit.reply, "POST");
  if (auto failure = check_content_type(request)) return std::move(*failure);
  return key;
}

std::optional<Failure> check_scrape(const Visit& visit) {
  const auto key = accept_get(visit, config::KeyScope::admin);
  if (!key) return key.error();
  return std::nullopt;
}

constexpr std::string_view all_models = "/models";
constexpr std::string_view one_model = "/models/";

std::optional<Failure> answer_models(const Visit& visit) {
  const auto key = accept_get(visit, config::KeyScope::inference);
  if (!key) return key.error();
  const config::Config& config = visit.snapshot.config();
  auto body = visit.path == all_models ? Result<std::string>(list_models(config, *key))
                                       : describe_model(config, *key, visit.path.substr(one_model.size()));
  if (!body) return body.error();
  visit.reply.send_json(200, *body);
  return std::nullopt;
}

Failure no_such_route() {
  return {.code = ErrorCode::not_found,
          .message =
              "Sluice has no such route. A client's base URL should end in /v1; GET /v1/models "
              "lists the models.",
          .final = true};
}

// A request that never became a caller's has no row in the ledger: strangers must not fill the disk.
void turn_away(Services& services, const Visit& visit, const Failure& failure) {
  services.reporters.metrics.count_turned_away(name_of(failure.code));
  visit.reply.refuse(failure);
  telemetry::Line(failure.code == ErrorCode::not_found ? telemetry::Level::debug : telemetry::Level::info,
                  "refused")
      .add("id", visit.reply.request_id())
      .add("status", failure.status())
      .add("outcome", name_of(failure.code))
      .add("client", visit.client);
}

}  // namespace

Failure wrong_method(Reply& reply, std::string_view allowed) {
  reply.headers().add("Allow", allowed);
  return {
      .code = ErrorCode::method_not_allowed, .message = fmt::format("Use {} here.", allowed), .final = true};
}

Desk* Gateway::desk_for(std::string_view path) const {
  const auto found = std::ranges::find_if(desks_, [&](const auto& desk) { return desk->serves(path); });
  return found == desks_.end() ? nullptr : found->get();
}

net::Task<> Gateway::handle(net::Exchange& exchange) {
  const std::shared_ptr<const Snapshot> snapshot = services_->snapshot();
  const std::string_view path = dialect::bare_path(exchange.request().path());
  const auto endpoint = dialect::endpoint_at(path);
  const Forwarded forwarded = forwarded_by_proxy(snapshot->config(), exchange);
  Reply reply(exchange, client_dialect(exchange.request(), endpoint));
  add_cors_headers(snapshot->config(), exchange.request(), reply.headers());
  const Visit visit{*snapshot, exchange, reply, path, forwarded.client};

  std::optional<Failure> refusal = check_arrival(visit, forwarded);
  if (refusal) {
    turn_away(*services_, visit, *refusal);
    co_return;
  }
  if (answer_without_key(*services_, visit)) co_return;

  if (endpoint) {
    const auto key = accept_inference(visit);
    if (key) {
      Inference inference(*services_, visit, *key);
      co_await inference.run(*endpoint);
    } else {
      refusal = key.error();
    }
  } else if (path == "/metrics") {
    refusal = check_scrape(visit);
    if (!refusal) co_await answer_scrape(*services_, *snapshot, exchange.waiter(), reply);
  } else if (Desk* const desk = desk_for(path)) {
    refusal = co_await desk->handle(visit);
  } else if (path == all_models || path.starts_with(one_model)) {
    refusal = answer_models(visit);
  } else {
    refusal = no_such_route();
  }
  if (refusal) turn_away(*services_, visit, *refusal);
}

net::Task<> Gateway::handle_control(net::Exchange& exchange) {
  if (exchange.request().path() == "/readyz") {
    Reply reply(exchange, Dialect::openai);
    answer_readiness(*services_, reply);
    co_return;
  }
  const bool applied = co_await refresh(*services_, exchange.waiter());
  ClusterLink* const cluster = services_->cluster.get();
  if (cluster != nullptr) co_await cluster->catch_up(exchange.waiter());
  const bool wants_cluster = cluster != nullptr && exchange.request().path() == cluster_budgets_path;
  exchange.respond(applied ? 200 : 503, {},
                   wants_cluster ? cluster->budgets_json() : reservations_json(services_->admitter));
}

}  // namespace sluice::gateway
