#include "gateway/endpoints/admin/admin_handler.hpp"

#include <fmt/format.h>

#include "gateway/endpoints/model_list.hpp"
#include "gateway/http/cookies.hpp"
#include "gateway/http/refusals.hpp"
#include "gateway/http/request_checks.hpp"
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

bool is_own_path(std::string_view path) {
  return path == "/me" || path.starts_with("/me/");
}

// Any key may read these, about itself.
bool is_key_path(std::string_view path) {
  return path == "/usage" || path == "/status";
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

// Anyone may read access.json, so a path is given only to a visitor on this machine.
std::optional<std::string> config_file_for(const RequestContext& context) {
  const config::Config& config = context.snapshot.config();
  const Forwarded forwarded =
      read_forwarded(context.exchange.peer(), context.head().headers, config.trusted_proxies);
  if (config.file.empty() || !is_local_visit(context.head(), forwarded)) return std::nullopt;
  std::error_code no_working_folder;
  const std::string path = std::filesystem::absolute(config.file, no_working_folder);
  return no_working_folder ? std::nullopt : std::optional(path);
}

std::string access_json(const RequestContext& context) {
  const std::optional<Principal> person = signed_in_person(context.snapshot, context);
  const char* const role = person && !check_scope(*person, config::KeyScope::admin) ? "admin" : "person";
  return JsonValue::object({{"requires_key", context.snapshot.requires_key()},
                            {"has_sign_on", context.snapshot.config().sign_on.has_value()},
                            {"role", person ? JsonValue(role) : JsonValue(nullptr)},
                            {"has_config_file", !context.snapshot.config().file.empty()},
                            {"config_file", config_file_for(context)}})
      .text();
}

// The page holds no data, so it needs no key.
Rejection serve_page(const RequestContext& context) {
  if (context.method() != "GET") return wrong_method(context.reply, "GET");
  Headers& headers = context.reply.headers();
  const std::string_view name = context.path == "/" ? "index.html" : context.path.substr(page_folder.size());
  headers.add("Cache-Control", name == "access.json" ? "no-store" : "no-cache");
  if (name == "access.json") {
    context.reply.send_json(200, access_json(context));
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
  const auto principal = context.authenticator.authenticate(
      context.snapshot, request, config::KeyScope::inference,
      request.headers.has("x-api-key") ? "x-api-key" : "x-litellm-api-key");
  if (!principal) return principal.error();
  if (context.method() != "GET") return wrong_method(context.reply, "GET");
  context.reply.send_json(200, list_model_info(context.snapshot.config(), principal->key()));
  return std::nullopt;
}

Failure sign_in_needed(const config::Config& config) {
  return {.code = ErrorCode::invalid_api_key,
          .message =
              config.sign_on
                  ? "/me is for people who have signed in, at /auth/login. A key's own spend is at /v1/usage."
                  : "/me needs `sign_on` in the config. A key's own spend is at /v1/usage.",
          .final = true};
}

Result<Principal> authorize(const Snapshot& snapshot, const RequestContext& context) {
  const net::MessageHead& request = context.head();
  if (is_key_path(context.path)) return context.authenticator.recognise(snapshot, request);

  const Forwarded forwarded =
      read_forwarded(context.exchange.peer(), request.headers, snapshot.config().trusted_proxies);
  if (auto refusal = check_own_page(snapshot, request, forwarded)) return std::move(*refusal);
  std::optional<Principal> person = signed_in_person(snapshot, context);
  if (is_own_path(context.path)) {
    if (!person) return sign_in_needed(snapshot.config());
    return std::move(*person);
  }

  Result<Principal> principal = context.authenticator.recognise(snapshot, request);
  if (!principal && person) principal = std::move(*person);
  if (!principal) return principal;
  if (auto refusal = check_scope(*principal, config::KeyScope::admin)) return std::move(*refusal);
  if (request.method == "POST" && !admin::may_change_keys(snapshot.config(), principal->key())) {
    return Failure{.code = ErrorCode::forbidden,
                   .message = "With allow_anonymous, the first key must come from `sluice keys create`.",
                   .final = true};
  }
  return principal;
}

admin::Sources sources_for(const AdminRequest& request, store::LedgerClient& ledger) {
  return {.config = request.snapshot->config(),
          .ledger = ledger,
          .now = WallClock::now(),
          .issued = request.snapshot->access()->key_budgets(),
          .actor = request.principal.actor(),
          .only_user = request.is_for_own ? std::optional(request.caller.user) : std::nullopt};
}

Result<const AdminRoute*> find_route(const RequestContext& context) {
  std::vector<std::string> methods;
  std::vector<std::string> paths;
  for (const AdminRoute& route : admin_routes()) {
    if (route.match(context.path) && route.method == context.method()) return &route;
    if (route.match(context.path)) methods.emplace_back(route.method);
    if (route.method == "GET" &&
        (is_own_path(context.path) ? is_own_path(route.path) : is_admin_path(route.path)))
      paths.emplace_back(route.path);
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

bool AdminHandler::serves(const RequestContext& context) const {
  const std::string_view path = context.path;
  return path == "/" || path.starts_with(page_folder) || is_admin_path(path) || is_own_path(path) ||
         is_key_path(path) || path == "/model/info";
}

net::Task<Rejection> AdminHandler::handle(const RequestContext& context) {
  add_security_headers(context.reply.headers());
  if (context.path == "/" || context.path.starts_with(page_folder)) co_return serve_page(context);
  context.reply.headers().add("Cache-Control", "no-store");
  if (context.path == "/model/info") co_return serve_model_info(context);

  if (const auto principal = authorize(context.snapshot, context); !principal) co_return principal.error();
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
  const auto principal = authorize(*snapshot, context);
  if (!principal) co_return principal.error();

  AdminRequest request{
      .daemon = daemon_,
      .snapshot = snapshot,
      .principal = *principal,
      .caller = routing::identify(context.head().headers, principal->key(), snapshot->config()).caller,
      .is_for_own = is_own_path(context.path),
      .id = route.match(context.path).value_or(""),
      .query = std::string(context.head().query()),
      .body = std::move(body)};
  auto prepared = prepare(route, request);
  if (!prepared) co_return prepared.error();
  LedgerWorker::Job job = [request = std::move(request),
                           write = std::move(prepared->write)](store::LedgerClient& ledger) {
    return write(request, sources_for(request, ledger));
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
