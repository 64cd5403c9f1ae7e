#include "../desk.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "../access.hpp"
#include "../model_list.hpp"
#include "routes.hpp"
#include "sluice/admin/keys.hpp"
#include "sluice/admin/page.hpp"
#include "sluice/core/text.hpp"
#include "sluice/routing/identity.hpp"

namespace sluice::gateway {
namespace {

constexpr std::string_view page_folder = "/dashboard/";
constexpr std::size_t largest_body = std::size_t{64} << 10;

bool is_admin_path(std::string_view path) {
  return path == "/admin" || path.starts_with("/admin/");
}

std::string_view method_of(const Visit& visit) {
  const std::string_view method = visit.exchange.request().method;
  return method == "HEAD" ? "GET" : method;
}

Failure not_found(std::string message) {
  return {.code = ErrorCode::not_found, .message = std::move(message), .final = true};
}

void add_guards(Headers& headers) {
  headers.add("Content-Security-Policy", admin::content_security_policy);
  headers.add("X-Content-Type-Options", "nosniff");
  headers.add("Cross-Origin-Resource-Policy", "same-origin");
  headers.add("Referrer-Policy", "same-origin");
}

// The page holds no data, so it needs no key.
std::optional<Failure> serve_page(const Visit& visit) {
  if (method_of(visit) != "GET") return wrong_method(visit.reply, "GET");
  Headers& headers = visit.reply.headers();
  headers.add("Cache-Control", "no-cache");
  const std::string_view name = visit.path == "/" ? "index.html" : visit.path.substr(page_folder.size());
  if (name == "access.json") {
    visit.reply.send_json(200, fmt::format(R"({{"requires_key":{}}})", visit.snapshot.requires_key()));
    return std::nullopt;
  }
  const auto file = admin::find_page_file(name);
  if (!file) return not_found("The dashboard has no such file. It is at /.");
  headers.add("Content-Type", file->content_type);
  headers.add("ETag", file->etag);
  const bool is_cached = visit.exchange.request().headers.get("if-none-match") == file->etag;
  visit.exchange.respond(is_cached ? 304 : 200, headers, is_cached ? "" : file->content);
  return std::nullopt;
}

// Cline sends its key in LiteLLM's own header.
std::optional<Failure> serve_model_info(const Visit& visit) {
  const net::MessageHead& request = visit.exchange.request();
  const auto key = authenticate(visit.snapshot, request, config::KeyScope::inference,
                                request.headers.has("x-api-key") ? "x-api-key" : "x-litellm-api-key");
  if (!key) return key.error();
  if (method_of(visit) != "GET") return wrong_method(visit.reply, "GET");
  visit.reply.send_json(200, list_model_info(visit.snapshot.config(), *key));
  return std::nullopt;
}

Result<const config::Key*> admit(const Snapshot& snapshot, const Visit& visit) {
  const net::MessageHead& request = visit.exchange.request();
  if (!is_admin_path(visit.path)) return recognise(snapshot, request);
  const Forwarded forwarded =
      read_forwarded(visit.exchange.peer(), request.headers, snapshot.config().trusted_proxies);
  if (auto refusal = check_own_page(snapshot, request, forwarded)) return std::move(*refusal);
  auto key = authenticate(snapshot, request, config::KeyScope::admin);
  if (key && request.method == "POST" && !admin::may_change_keys(snapshot.config(), *key)) {
    return Failure{.code = ErrorCode::forbidden,
                   .message = "With allow_anonymous, the first key must come from `sluice keys create`.",
                   .final = true};
  }
  return key;
}

Result<const AdminRoute*> find_route(const Visit& visit) {
  std::vector<std::string> methods;
  std::vector<std::string> paths;
  for (const AdminRoute& route : admin_routes()) {
    if (route.path == visit.path && route.method == method_of(visit)) return &route;
    if (route.path == visit.path) methods.emplace_back(route.method);
    if (route.method == "GET" && is_admin_path(route.path)) paths.emplace_back(route.path);
  }
  if (!methods.empty()) return wrong_method(visit.reply, join(methods));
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

Result<Assignment> prepare(const AdminRoute& route, const Inquiry& inquiry) {
  try {
    return route.prepare(inquiry);
  } catch (const admin::BadInput& mistake) {
    return Failure{.message = mistake.what(), .final = true};
  }
}

class AdminDesk final : public Desk {
 public:
  explicit AdminDesk(Services& services)
      : services_(services),
        clerk_(services.snapshot()->config().data_dir, services.snapshot()->config().calendar) {}

  bool serves(std::string_view path) const override {
    return path == "/" || path.starts_with(page_folder) || is_admin_path(path) || path == "/usage" ||
           path == "/model/info";
  }

  net::Task<std::optional<Failure>> handle(const Visit& visit) override {
    add_guards(visit.reply.headers());
    if (visit.path == "/" || visit.path.starts_with(page_folder)) co_return serve_page(visit);
    visit.reply.headers().add("Cache-Control", "no-store");
    if (visit.path == "/model/info") co_return serve_model_info(visit);

    if (const auto key = admit(visit.snapshot, visit); !key) co_return key.error();
    const auto route = find_route(visit);
    if (!route) co_return route.error();
    auto body = co_await read_small_body(visit.exchange);
    if (!body) co_return body.error();
    co_return co_await answer(visit, **route, std::move(*body));
  }

 private:
  net::Task<std::optional<Failure>> answer(const Visit& visit, const AdminRoute& route, std::string body) {
    // The keys may have changed while the body was on its way.
    const std::shared_ptr<const Snapshot> snapshot = services_.snapshot();
    const auto key = admit(*snapshot, visit);
    if (!key) co_return key.error();

    const net::MessageHead& request = visit.exchange.request();
    Inquiry inquiry{services_,
                    snapshot,
                    *key,
                    routing::identify(request.headers, *key).caller.user,
                    std::string(request.query()),
                    std::move(body)};
    auto assignment = prepare(route, inquiry);
    if (!assignment) co_return assignment.error();
    Clerk::Job job = [inquiry = std::move(inquiry),
                      write = std::move(assignment->write)](store::LedgerClient& ledger) {
      return write(inquiry, {inquiry.snapshot->config(), ledger, WallClock::now()});
    };
    const auto rank = is_admin_path(visit.path) ? Clerk::Rank::admin : Clerk::Rank::caller;
    const auto text = co_await clerk_.run(visit.exchange.waiter(), std::move(job), rank);
    if (visit.exchange.client_left()) co_return std::nullopt;
    if (!text) co_return text.error();
    visit.reply.headers().add("Content-Type", assignment->content_type);
    visit.exchange.respond(200, visit.reply.headers(), *text);
    co_return std::nullopt;
  }

  Services& services_;
  Clerk clerk_;
};

}  // namespace

std::unique_ptr<Desk> open_admin_desk(Services& services, net::LoopGroup& /*loops*/) {
  return std::make_unique<AdminDesk>(services);
}

}  // namespace sluice::gateway
