#include "sluice/oidc/session.hpp"

#include <fmt/format.h>
#include <openssl/crypto.h>

#include <algorithm>

#include "digests.hpp"
#include "sluice/core/base64.hpp"
#include "sluice/core/json_value.hpp"
#include "sluice/core/record.hpp"
#include "sluice/core/text.hpp"

namespace sluice::oidc {
namespace {

std::string name_in(const Claims& claims, std::string_view claim) {
  return claims.is_unverified(claim) ? "" : std::string(trim(claims[claim].text()));
}

std::string user_in(const Claims& claims, const config::SignOn& settings) {
  if (!settings.user_claim.empty()) return name_in(claims, settings.user_claim);
  for (const std::string_view claim : {"preferred_username", "email"}) {
    if (std::string name = name_in(claims, claim); !name.empty()) return name;
  }
  return name_in(claims, "sub");
}

// Keycloak writes a group as a path.
std::string_view name_of_group(std::string_view group) {
  return group.substr(group.starts_with('/') ? 1 : 0);
}

bool is_group(std::string_view name, std::string_view group) {
  return group == name || name_of_group(group) == name;
}

bool is_among_groups(std::string_view name, const std::vector<std::string>& groups) {
  return std::ranges::any_of(groups, [&](std::string_view group) { return is_group(name, group); });
}

}  // namespace

bool Session::is_admin(const config::SignOn& settings) const {
  return std::ranges::count(settings.admin_users, user) > 0 ||
         std::ranges::find_first_of(admin_groups, settings.admin_groups) != admin_groups.end();
}

bool needs_userinfo(const Claims& claims, const config::SignOn& settings) {
  const auto is_missing = [&](const auto& claim) { return !claims[claim.first]; };
  return !claims[settings.user_claim.empty() ? "preferred_username" : settings.user_claim] ||
         !claims[settings.teams_claim] || std::ranges::any_of(settings.required, is_missing);
}

Result<Session, std::string> session_for(const Claims& claims, const config::Config& config, WallTime now) {
  const config::SignOn& settings = config.sign_on.value();
  if (const auto unmet = claims.first_unmet(settings.required))
    return fmt::format("the account's claim {} is not what sign_on.require asks for", *unmet);

  // Entra ID does this above 200 groups. With no team, the person would escape its restrictions.
  if (!claims[settings.teams_claim] && claims["_claim_names"][settings.teams_claim])
    return std::string(
        "the account is in more groups than the issuer will list; have it send only those that are assigned "
        "to Sluice");

  const std::vector<std::string> groups = claims.values(settings.teams_claim);
  Session session{.user = user_in(claims, settings), .began = now};
  if (session.user.empty() || printable(session.user, Caller::longest_name) != session.user)
    return std::string(
        "the account has no verified name of at most 128 printable bytes; check sign_on.user_claim");
  std::ranges::copy_if(settings.admin_groups, std::back_inserter(session.admin_groups),
                       [&](const std::string& admins) { return is_among_groups(admins, groups); });
  return session;
}

std::vector<std::string> teams_in(const Claims& claims, const config::Config& config) {
  const config::SignOn& settings = config.sign_on.value();
  const std::vector<std::string> groups = claims.values(settings.teams_claim);
  std::vector<std::string> teams;
  for (const config::Memberships::Group& group : config.memberships.groups) {
    if (is_among_groups(group.name, groups) && std::ranges::count(teams, group.team) == 0)
      teams.push_back(group.team);
  }
  // Where the config names all its teams, a group such as "Everyone" must not become one.
  if (!teams.empty() || groups.empty() || (!config.teams.named.empty() && !config.teams.each_other))
    return teams;

  const auto other = std::ranges::find_if(groups, [&](const std::string& group) {
    return std::ranges::none_of(settings.admin_groups,
                                [&](const auto& admins) { return is_group(admins, group); });
  });
  const std::string_view name = other == groups.end() ? groups.front() : *other;
  return {printable(trim(name_of_group(name)), Caller::longest_name)};
}

std::string write_session(const Session& session, std::string_view key) {
  const std::string content =
      to_base64url(JsonValue::object({{"user", session.user},
                                      {"admin_groups", session.admin_groups},
                                      {"began", to_milliseconds(session.began.time_since_epoch())}})
                       .text());
  return content + '.' + hmac_of(key, content);
}

std::optional<Session> read_session(std::string_view cookie,
                                    const std::function<std::string(const std::string& user)>& key_of) {
  const std::string_view content = cookie.substr(0, cookie.find('.'));
  const auto fields = Claims::parse(from_base64url(content).value_or(""));
  const std::string key = fields ? key_of((*fields)["user"].text()) : "";
  if (!fields || key.empty()) return std::nullopt;

  const std::string expected = fmt::format("{}.{}", content, hmac_of(key, content));
  if (cookie.size() != expected.size() || CRYPTO_memcmp(cookie.data(), expected.data(), cookie.size()) != 0)
    return std::nullopt;
  return Session{(*fields)["user"].text(), fields->values("admin_groups"),
                 WallTime(std::chrono::milliseconds((*fields)["began"].integer().value_or(0)))};
}

}  // namespace sluice::oidc
