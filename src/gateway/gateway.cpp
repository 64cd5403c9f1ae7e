#include "sluice/gateway/gateway.hpp"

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
#include "sluice/telemetry/log.hpp"

namespace sluice::gateway {
namespace {

std::optional<Failure> check_inference_call(const net::MessageHead& request, Reply& reply) {
  // Codex tries a WebSocket first. This status, unlike any other, makes it use HTTP at once.
  if (equals_ignoring_case(request.headers.get("upgrade"), "websocket")) {
    return Failure{
        .code = ErrorCode::upgrade_required, .message = "Sluice has no WebSockets. Use POST.", .final = true};
  }
  if (request.method != "POST") return wrong_method(reply, "POST");
  return check_content_type(request);
}

std::optional<Failure> check_scrape(const Snapshot& snapshot, const net::MessageHead& request, Reply& reply) {
  const auto key = authenticate(snapshot, request, config::KeyScope::admin);
  if (!key) return key.error();
  if (request.method != "GET" && request.method != "HEAD") return wrong_method(reply, "GET");
  return std::nullopt;
}

void answer_readiness(const Services& services, Reply& reply) {
  auto trouble =
      services.draining ? std::optional<std::string>("Sluice is stopping") : services.ledger.trouble();
  if (!trouble && services.cluster) trouble = services.cluster->refusal();
  if (trouble) {
    reply.send_json(503, fmt::format(R"({{"status":"not ready","reason":{}}})", quote(*trouble)));
  } else {
    reply.send_json(200, R"({"status":"ready"})");
  }
}

std::optional<Failure> answer_other(const Snapshot& snapshot, const net::MessageHead& request,
                                    std::string_view path, Reply& reply) {
  constexpr std::string_view one_model = "/models/";
  if (path != "/models" && !path.starts_with(one_model)) {
    return Failure{.code = ErrorCode::not_found,
                   .message =
                       "Sluice has no such route. A client's base URL should end in /v1; GET /v1/models "
                       "lists the models.",
                   .final = true};
  }
  const auto key = authenticate(snapshot, request, config::KeyScope::inference);
  if (!key) return key.error();
  if (request.method != "GET" && request.method != "HEAD") return wrong_method(reply, "GET");
  auto body = path == "/models" ? Result<std::string>(list_models(snapshot.config(), *key))
                                : describe_model(snapshot.config(), *key, path.substr(one_model.size()));
  if (!body) return body.error();
  reply.send_json(200, *body);
  return std::nullopt;
}

// A request that never became a caller's has no row in the ledger: strangers must not fill the disk.
void turn_away(Services& services, Reply& reply, const Failure& failure, std::string_view client) {
  services.reporters.metrics.count_turned_away(name_of(failure.code));
  reply.refuse(failure);
  telemetry::Line(failure.code == ErrorCode::not_found ? telemetry::Level::debug : telemetry::Level::info,
                  "refused")
      .add("id", reply.request_id())
      .add("status", failure.status())
      .add("outcome", name_of(failure.code))
      .add("client", client);
}

}  // namespace

Failure wrong_method(Reply& reply, std::string_view allowed) {
  reply.headers().add("Allow", allowed);
  return {
      .code = ErrorCode::method_not_allowed, .message = fmt::format("Use {} here.", allowed), .final = true};
}

Gateway::Gateway(std::shared_ptr<const config::Config> config, net::LoopGroup& loops, store::Ledger& ledger)
    : services_(std::make_unique<Services>(config, loops, ledger)) {
  const Day today = config->calendar.day_of(WallClock::now());
  restore_spend(services_->admitter, *config, ledger.spend(today), today);
  services_->reporters.expect_names_of(*config);
  services_->set_snapshot(Snapshot(std::move(config)));
  apply_access(*services_, ledger.access(today));
  if (const config::Config& first = services_->snapshot()->config(); first.cluster && first.cluster->redis)
    services_->cluster = std::make_unique<ClusterLink>(*services_, first);
  desks_.push_back(open_admin_desk(*services_, loops));
  desks_.push_back(open_tool_desk(*services_, loops));
  std::erase(desks_, nullptr);
}

Gateway::~Gateway() = default;

bool Gateway::requires_key() const {
  return services_->snapshot()->requires_key();
}

bool Gateway::has_issued_keys() const {
  return services_->snapshot()->access()->any_key_issued;
}

void Gateway::reload(const std::shared_ptr<const config::Config>& config) {
  const Snapshot next(config, services_->snapshot()->generation() + 1);
  services_->handover.move_to(config, next.generation());
  services_->health.lift_demotions();
  services_->reporters.expect_names_of(*config);
  services_->reporters.last_reload_failed = false;
  for (const auto& desk : desks_) desk->reload(config);
  const std::scoped_lock lock(services_->succession);
  services_->set_snapshot(next.with_issued_keys(services_->snapshot()->access()));
}

void Gateway::note_failed_reload() {
  services_->reporters.last_reload_failed = true;
}

void Gateway::begin_drain() {
  services_->draining = true;
  for (const auto& desk : desks_) desk->begin_drain();
}

Desk* Gateway::desk_for(std::string_view path) const {
  const auto found = std::ranges::find_if(desks_, [&](const auto& desk) { return desk->serves(path); });
  return found == desks_.end() ? nullptr : found->get();
}

net::Task<> Gateway::handle(net::Exchange& exchange) {
  const std::shared_ptr<const Snapshot> snapshot = services_->snapshot();
  const net::MessageHead& request = exchange.request();
  const std::string_view path = dialect::bare_path(request.path());
  const auto endpoint = dialect::endpoint_at(path);
  const Dialect usual_dialect =
      request.headers.has("anthropic-version") ? Dialect::anthropic : Dialect::openai;
  Reply reply(exchange, endpoint ? endpoint->dialect : usual_dialect);
  add_cors_headers(snapshot->config(), request, reply.headers());

  const auto& trusted_proxies = snapshot->config().trusted_proxies;
  const Forwarded forwarded = trusted_proxies.empty()
                                  ? Forwarded{}
                                  : read_forwarded(exchange.peer(), request.headers, trusted_proxies);

  std::optional<Failure> failure = exchange.problem();
  const bool is_health_check = path == "/healthz" || path == "/readyz";
  if (!failure && !is_health_check) failure = check_host_and_origin(*snapshot, request, forwarded);
  if (!failure && path == "/metrics" && request.method != "OPTIONS")
    failure = check_scrape(*snapshot, request, reply);
  if (failure) {
    turn_away(*services_, reply, *failure, forwarded.client);
  } else if (path == "/healthz") {
    reply.send_json(200, R"({"status":"ok"})");
  } else if (path == "/readyz") {
    answer_readiness(*services_, reply);
  } else if (request.method == "OPTIONS") {
    exchange.respond(204, reply.headers(), "");
  } else if (path == "/metrics") {
    co_await answer_scrape(*services_, *snapshot, exchange.waiter(), reply);
  } else if (Desk* const desk = endpoint ? nullptr : desk_for(path)) {
    const Visit visit{*snapshot, exchange, reply, path, forwarded.client};
    failure = co_await desk->handle(visit);
    if (failure) turn_away(*services_, reply, *failure, forwarded.client);
  } else if (!endpoint) {
    failure = answer_other(*snapshot, request, path, reply);
    if (failure) turn_away(*services_, reply, *failure, forwarded.client);
  } else {
    const auto key = authenticate(*snapshot, request, config::KeyScope::inference);
    failure = key ? check_inference_call(request, reply) : key.error();
    if (failure) {
      turn_away(*services_, reply, *failure, forwarded.client);
      co_return;
    }
    Inference inference(*services_, *snapshot, exchange, reply, *key, forwarded.client);
    co_await inference.run(*endpoint);
  }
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
