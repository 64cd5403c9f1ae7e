#include "gateway/endpoints/admin/admin_handler.hpp"

#include <fmt/format.h>

#include "gateway/endpoints/model_list.hpp"
#include "gateway/http/authentication.hpp"
#include "gateway/http/refusals.hpp"
#include "sluice/admin/keys.hpp"
#include "sluice/admin/page.hpp"
#include "sluice/core/json_value.hpp"
#include "sluice/core/text.hpp"
#include "sluice/routing/identity.hpp"

namespace sluice::gateway {
namespace {

constexpr std::string_view page_folder = "/dashboard/";
constexpr std::size_t largest_body = std::size_t{64} << 10;

bool is_admin_path(std::string_view path) {
  return path == "/admin" || path.starts_with("/admin/");
}

Failure not_found(std::string message) {
  return {.code = ErrorCode::not_found, .message = std::move(message), .final = true};
}

void add_security_headers(Headers& headers) {
  headers.add("Content-Security-Policy", admin::content_security_policy);
  headers.add("X-Content-Type-Options", "nosniff");
  headers.add("Cross-Origin-Resource-Policy", "same-origin");
  headers.add("Referrer-Policy", "same-origin");
}

// The page holds no data, so it needs no key.
Rejection serve_page(const RequestContext& context) {
  if (context.method() != "GET") return wrong_method(context.reply, "GET");
  Headers& headers = context.reply.headers();
  headers.add("Cache-Control", "no-cache");
  const std::string_view name = context.path == "/" ? "index.html" : context.path.substr(page_folder.size());
  if (name == "access.json") {
    context.reply.send_json(200,
                            JsonValue::object({{"requires_key", context.snapshot.requires_key()}}).text());
    return std::nullopt;
  }
  const auto file = admin::find_page_file(name);
  if (!file) return not_found("The dashboard has no such file. It is at /.");
  headers.add("Content-Type", file->content_type);
  headers.add("ETag", file->etag);
  const bool is_cached = context.head().headers.get("if-none-match") == file->etag;
  context.reply.send(is_cached ? 304 : 200, is_cached ? "" : file->content);
  return std::nullopt;
}

// Cline sends its key in LiteLLM's own header.
Rejection serve_model_info(const RequestContext& context) {
  const net::MessageHead& request = context.head();
  const auto key = authenticate(context.snapshot, request, config::KeyScope::inference,
                                request.headers.has("x-api-key") ? "x-api-key" : "x-litellm-api-key");
  if (!key) return key.error();
  if (context.method() != "GET") return wrong_method(context.reply, "GET");
  context.reply.send_json(200, list_model_info(context.snapshot.config(), *key));
  return std::nullopt;
}

Result<const config::Key*> authorize(const Snapshot& snapshot, const RequestContext& context) {
  const net::MessageHead& request = context.head();
  if (!is_admin_path(context.path)) return recognise(snapshot, request);
  const Forwarded forwarded =
      read_forwarded(context.exchange.peer(), request.headers, snapshot.config().trusted_proxies);
  if (auto refusal = check_own_page(snapshot, request, forwarded)) return std::move(*refusal);
  auto key = authenticate(snapshot, request, config::KeyScope::admin);
  if (key && request.method == "POST" && !admin::may_change_keys(snapshot.config(), *key)) {
    return Failure{.code = ErrorCode::forbidden,
                   .message = "With allow_anonymous, the first key must come from `sluice keys create`.",
                   .final = true};
  }
  return key;
}

Result<const AdminRoute*> find_route(const RequestContext& context) {
  std::vector<std::string> methods;
  std::vector<std::string> paths;
  for (const AdminRoute& route : admin_routes()) {
    if (route.path == context.path && route.method == context.method()) return &route;
    if (route.path == context.path) methods.emplace_back(route.method);
    if (route.method == "GET" && is_admin_path(route.path)) paths.emplace_back(route.path);
  }
  if (!methods.empty()) return wrong_method(context.reply, join(methods));
  return not_found(
      fmt::format("Sluice has no such route. The dashboard is at /, and its JSON at {}.", join(paths)));
}

net::Task<Result<std::string>> read_small_body(net::Exchange& exchange) {
  const net::MessageHead& request = exchange.request();
  if (request.method != "POST") co_return std::string();
  if (auto refusal = check_content_type(request)) co_return std::move(*refusal);
  if (request.content_length.value_or(0) <= largest_body) {
    const auto body = co_await exchange.read_body();
    if (!body) co_return body.error();
    if (body->bytes.size() <= largest_body) co_return std::string(body->bytes.view());
  }
  co_return Failure{
      .code = ErrorCode::request_too_large,
      .message = fmt::format("A body for /admin has at most {} bytes. Send less.", largest_body),
      .final = true};
}

Result<AdminJob> prepare(const AdminRoute& route, const AdminRequest& request) {
  try {
    return route.prepare(request);
  } catch (const admin::BadInput& error) {
    return Failure{.message = error.what(), .final = true};
  }
}

}  // namespace

AdminHandler::AdminHandler(const SnapshotStore& snapshots, DaemonState daemon)
    : snapshots_(snapshots),
      daemon_(daemon),
      worker_(snapshots.current()->config().data_dir, snapshots.current()->config().calendar) {}

bool AdminHandler::serves(const RequestContext& context) const {
  const std::string_view path = context.path;
  return path == "/" || path.starts_with(page_folder) || is_admin_path(path) || path == "/usage" ||
         path == "/model/info";
}

net::Task<Rejection> AdminHandler::handle(const RequestContext& context) {
  add_security_headers(context.reply.headers());
  if (context.path == "/" || context.path.starts_with(page_folder)) co_return serve_page(context);
  context.reply.headers().add("Cache-Control", "no-store");
  if (context.path == "/model/info") co_return serve_model_info(context);

  if (const auto key = authorize(context.snapshot, context); !key) co_return key.error();
  const auto route = find_route(context);
  if (!route) co_return route.error();
  auto body = co_await read_small_body(context.exchange);
  if (!body) co_return body.error();
  co_return co_await answer(context, **route, std::move(*body));
}

net::Task<Rejection> AdminHandler::answer(const RequestContext& context, const AdminRoute& route,
                                          std::string body) {
  // The keys may have changed while the body was on its way.
  const std::shared_ptr<const Snapshot> snapshot = snapshots_.current();
  const auto key = authorize(*snapshot, context);
  if (!key) co_return key.error();

  AdminRequest request{.daemon = daemon_,
                       .snapshot = snapshot,
                       .key = *key,
                       .user = routing::identify(context.head().headers, *key).caller.user,
                       .query = std::string(context.head().query()),
                       .body = std::move(body)};
  auto prepared = prepare(route, request);
  if (!prepared) co_return prepared.error();
  LedgerWorker::Job job = [request = std::move(request),
                           write = std::move(prepared->write)](store::LedgerClient& ledger) {
    return write(request, {request.snapshot->config(), ledger, WallClock::now()});
  };
  const auto rank = is_admin_path(context.path) ? LedgerWorker::Rank::admin : LedgerWorker::Rank::caller;
  const auto text = co_await worker_.run(context.exchange.waiter(), std::move(job), rank);
  if (context.exchange.client_left()) co_return std::nullopt;
  if (!text) co_return text.error();
  context.reply.headers().add("Content-Type", prepared->content_type);
  context.reply.send(200, *text);
  co_return std::nullopt;
}

}  // namespace sluice::gateway
