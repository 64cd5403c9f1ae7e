#include "gateway/http/authenticator.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sluice/core/text.hpp"
#include "sluice/dialect/request.hpp"
#include "sluice/oidc/bearer.hpp"
#include "sluice/routing/identity.hpp"
#include "sluice/telemetry/log.hpp"

namespace sluice::gateway {
namespace {

std::string_view bearer_token(const Headers& headers) {
  const std::string_view value = trim(headers.get("authorization"));
  return starts_ignoring_case(value, "bearer ") ? trim(value.substr(7)) : value;
}

bool has_key_in_query(std::string_view query) {
  return std::ranges::any_of(split_list(query, '&'), [](std::string_view pair) {
    const std::string name = to_lower(pair.substr(0, pair.find('=')));
    return name.ends_with("key") || name.ends_with("token");
  });
}

Failure unknown_key(const net::MessageHead& request, bool has_any) {
  std::string message =
      has_any
          ? "Sluice does not know the client's key. Use one from its config or from `sluice keys "
            "create`, not a "
            "provider's key."
          : "This Sluice gateway needs a key. Send it as Authorization: Bearer, x-api-key or x-goog-api-key.";
  if (has_key_in_query(request.query()))
    message += " A key in the query string is not read, since URLs end up in logs.";
  return {.code = ErrorCode::invalid_api_key, .message = std::move(message), .final = true};
}

}  // namespace

std::optional<std::string> Authenticator::issuer_to_refresh(const Snapshot& snapshot,
                                                            const net::MessageHead& request) const {
  if (snapshot.config().tokens.empty()) return std::nullopt;
  for (const std::string_view presented :
       {bearer_token(request.headers), dialect::api_key_in(request.headers)}) {
    const auto token = oidc::Jwt::parse(presented);
    if (token && issuers_.lacks_key(token->issuer(), token->key_id())) return token->issuer();
  }
  return std::nullopt;
}

Result<Principal> Authenticator::recognise(const Snapshot& snapshot, const net::MessageHead& request,
                                           std::string_view key_header) {
  Lookup found = find(snapshot, request, key_header);
  if (found) return std::move(*found);
  if (!found.error().key.empty()) log_attempt(found.error().key, found.error().cause);
  return std::move(found.error().failure);
}

std::optional<Principal> Authenticator::check_again(const Snapshot& snapshot,
                                                    const net::MessageHead& request) {
  Lookup found = find(snapshot, request, "");
  if (!found || check_scope(*found, config::KeyScope::inference)) return std::nullopt;
  return std::move(*found);
}

Authenticator::Lookup Authenticator::find(const Snapshot& snapshot, const net::MessageHead& request,
                                          std::string_view key_header) {
  if (!snapshot.requires_key()) return Principal{};
  const std::string_view bearer = bearer_token(request.headers);
  const std::string_view api_key =
      key_header.empty() ? dialect::api_key_in(request.headers) : trim(request.headers.get(key_header));

  auto found = look_up(snapshot, request.headers, bearer);
  if ((!found || !*found) && api_key != bearer) {
    if (auto other = look_up(snapshot, request.headers, api_key)) found = std::move(other);
  }
  if (!found) return Refusal{unknown_key(request, !bearer.empty() || !api_key.empty())};
  return std::move(*found);
}

Result<Principal> Authenticator::authenticate(const Snapshot& snapshot, const net::MessageHead& request,
                                              config::KeyScope scope, std::string_view key_header) {
  Result<Principal> principal = recognise(snapshot, request, key_header);
  if (auto failure = principal ? check_scope(*principal, scope) : std::nullopt) return std::move(*failure);
  return principal;
}

std::optional<Authenticator::Lookup> Authenticator::look_up(const Snapshot& snapshot, const Headers& headers,
                                                            std::string_view presented) {
  if (presented.empty()) return std::nullopt;
  const store::KeyDigest digest = store::digest_of(presented);
  const store::Access& access = *snapshot.access();

  Principal principal;
  if (const Principal* const known = snapshot.find_key(digest)) {
    principal = *known;
  } else if (const auto revoked = access.revoked.find(digest); revoked != access.revoked.end()) {
    return refuse_key(revoked->second, "was revoked or replaced", "Ask for a new one");
  } else if (const auto token =
                 snapshot.config().tokens.empty() ? std::nullopt : oidc::Jwt::parse(presented)) {
    Result<config::Key> terms = oidc::key_for_token(*token, snapshot.config(), issuers_, WallClock::now());
    if (!terms) return Refusal{std::move(terms.error())};
    principal.terms = std::make_shared<config::Key>(std::move(*terms));
  } else {
    return std::nullopt;
  }

  const std::string& name = principal.terms->name;
  if (principal.expires && *principal.expires <= WallClock::now()) {
    if (principal.is_rotated)
      return refuse_key(name, "was rotated, and its grace period has ended", "Use its new secret");
    return refuse_key(name, "expired at " + snapshot.config().calendar.format(*principal.expires),
                      "Ask for a new one");
  }
  // A barred user's issued keys were revoked, so one that works was made for them since.
  if (!principal.issued_digest && !access.people.empty() &&
      access.is_barred(routing::user_of(headers, principal.key())))
    return refuse_key(name, "acts for a user whose access was revoked", "Ask an administrator");
  return principal;
}

Authenticator::Refusal Authenticator::refuse_key(const std::string& name, std::string_view cause,
                                                 std::string_view fix) {
  return {{.code = ErrorCode::invalid_api_key,
           .message = fmt::format("The client's key {}. {}.", cause, fix),
           .final = true},
          name,
          std::string(cause)};
}

void Authenticator::log_attempt(const std::string& name, std::string_view cause) {
  const TimePoint now = Clock::now();
  const std::scoped_lock lock(mutex_);
  Attempts attempts = attempts_.get(name).value_or(Attempts{});
  ++attempts.unlogged;
  if (now >= attempts.quiet_until) {
    telemetry::Line(telemetry::Level::warn, "a key that no longer works was tried")
        .add("key", name)
        .add("cause", fmt::format("it {}", cause))
        .add("attempts", attempts.unlogged);
    attempts = {now + 1min};
  }
  attempts_.put(name, attempts);
}

std::optional<Failure> check_scope(const Principal& principal, config::KeyScope scope) {
  if (!principal.terms || std::ranges::count(principal.terms->scopes, scope) > 0) return std::nullopt;
  return Failure{.code = ErrorCode::forbidden,
                 .message = principal.has_session()
                                ? "This is for administrators. What is your own is under /me."
                                : fmt::format(R"(The key "{}" lacks the scope "{}". Use a key that has it.)",
                                              principal.terms->name,
                                              config::key_scope_names.at(static_cast<std::size_t>(scope))),
                 .final = true};
}

}  // namespace sluice::gateway
