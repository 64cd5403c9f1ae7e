#include "sluice/admin/keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "key_fallbacks.hpp"
#include "key_request.hpp"
#include "sluice/admin/key_list.hpp"
#include "sluice/admin/key_terms.hpp"

namespace sluice::admin {
namespace {

using store::IssuedKey;
using store::KeyTerms;

std::vector<KeyTerms> live_keys(const Sources& sources) {
  const std::vector<IssuedKey> issued = sources.ledger.access(sources.today()).keys;
  std::vector<KeyTerms> keys(issued.begin(), issued.end());
  std::ranges::transform(sources.config.keys, std::back_inserter(keys), terms_of);
  return keys;
}

bool has_a_way_in(const Sources& sources, std::span<const KeyTerms> keys) {
  const auto& sign_on = sources.config.sign_on;
  return (sign_on && !(sign_on->admin_groups.empty() && sign_on->admin_users.empty())) ||
         std::ranges::any_of(keys, [&](const KeyTerms& key) {
           return std::ranges::count(key.scopes, "admin") > 0 && !key.has_expired(sources.now);
         });
}

void require_issued(const Sources& sources, const std::string& name, std::span<const KeyTerms> live) {
  if (sources.config.key_named(name) != nullptr)
    throw BadInput(
        fmt::format(R"(The key "{}" is in the config. Change or remove it there, and reload Sluice.)", name));
  if (std::ranges::count(live, name, &KeyTerms::name) == 0)
    throw BadInput(fmt::format(R"(No key in force is named "{}". GET /admin/keys lists them.)", name));
}

void require_free(const Sources& sources, const std::string& name, std::span<const KeyTerms> live) {
  const auto has_name = [&](const KeyTerms& key) {
    return key.name == name && !key.has_expired(sources.now);
  };
  if (sources.config.key_named(name) != nullptr || std::ranges::any_of(live, has_name))
    throw BadInput(fmt::format(R"(A key named "{}" already exists. Choose another name.)", name));
}

JsonValue issue(const Sources& sources, const KeyTerms& terms) {
  return JsonValue::object({{"name", terms.name},
                            {"key", sources.ledger.create_key(terms, sources.author())},
                            {"expires", terms.expires}});
}

// Every node holds all keys in memory, revoked ones too.
void require_room_for_own_key(const Sources& sources, const std::string& user) {
  constexpr std::ptrdiff_t most_live = 20;
  constexpr std::ptrdiff_t most_in_a_month = 100;
  std::vector<IssuedKey> own = sources.ledger.keys();
  std::erase_if(own, [&](const IssuedKey& key) { return key.holder() != user; });
  const auto is_live = [&](const IssuedKey& key) { return !key.revoked && !key.has_expired(sources.now); };
  const auto is_recent = [&](const IssuedKey& key) { return key.created > sources.now - 30 * 24h; };
  if (std::ranges::count_if(own, is_live) >= most_live)
    throw BadInput(fmt::format("You have {} keys in force. Revoke one first.", most_live));
  if (std::ranges::count_if(own, is_recent) >= most_in_a_month)
    throw BadInput(
        fmt::format("You have had {} keys in 30 days. Ask an administrator for another.", most_in_a_month));
}

}  // namespace

std::string keys_json(const Sources& sources) {
  const store::Access access = sources.ledger.access(sources.today());
  std::vector<ListedKey> keys =
      list_keys(sources.config, sources.ledger.keys(), access, sources.ledger.key_uses(), sources.now);
  std::erase_if(keys, [&](const ListedKey& each) {
    return sources.only_user && each.key.holder() != *sources.only_user;
  });

  std::vector<std::string> barred;
  for (const auto& [user, person] : access.people) {
    if (person.is_barred() && !sources.only_user) barred.push_back(user);
  }
  const auto describe = [&](const ListedKey& each) {
    return json_of(each).with({{"fallbacks", fallbacks_of(sources.config, each.key.models)}});
  };
  return JsonValue::object({{"keys", JsonValue::array(keys, describe)}, {"barred", barred}}).text();
}

std::string create_key(const Sources& sources, std::string_view body) {
  constexpr auto fields =
      std::to_array<std::string_view>({"name", "user", "workspace", "models", "scopes", "tools", "team",
                                       "expires", "daily_usd", "weekly_usd", "monthly_usd", "total_usd"});
  const KeyTerms terms = KeyRequest(body, fields).terms(sources);
  std::vector<KeyTerms> keys = live_keys(sources);
  require_free(sources, terms.name, keys);
  keys.push_back(terms);
  if (!has_a_way_in(sources, keys)) {
    throw BadInput(
        "From the first key on, every caller needs one, and none would open /admin. Give this key the scope "
        "admin, or use `sluice keys create`.");
  }
  return issue(sources, terms)
      .with({{"warnings", warnings_about(sources.config, terms)},
             {"fallbacks", fallbacks_of(sources.config, terms.models)}})
      .text();
}

std::string rotate_key(const Sources& sources, std::string_view body) {
  constexpr std::array<std::string_view, 2> fields{"name", "grace"};
  const KeyRequest request(body, fields);
  const std::string name = request.name("name");
  const Duration grace = read_grace(request.has("grace") ? request.text("grace") : usual_grace, "grace");
  require_issued(sources, name, live_keys(sources));
  return JsonValue::object(
             {{"name", name}, {"key", sources.ledger.rotate_key(name, grace, sources.author())}})
      .text();
}

std::string revoke_key(const Sources& sources, std::string_view body) {
  constexpr std::array<std::string_view, 2> fields{"name", "user"};
  const KeyRequest request(body, fields);
  const bool is_by_user = request.has("user");
  if (is_by_user && request.has("name")) throw BadInput("Give either name or user.");
  const std::string name = request.name(is_by_user ? "user" : "name");

  std::vector<KeyTerms> keys = live_keys(sources);
  if (!is_by_user) require_issued(sources, name, keys);
  if (is_by_user && sources.actor == "user:" + name)
    throw BadInput("You would bar yourself. Ask another administrator, or use `sluice keys revoke --user`.");
  std::erase_if(keys, [&](const KeyTerms& key) { return (is_by_user ? key.holder() : key.name) == name; });
  if (!has_a_way_in(sources, keys))
    throw BadInput(
        "This is the last key with the scope admin. Create another first, or use `sluice keys revoke`.");

  if (is_by_user)
    return JsonValue::object({{"user", name}, {"keys", sources.ledger.revoke_user(name, sources.author())}})
        .text();
  sources.ledger.revoke_key(name, sources.author());
  return JsonValue::object({{"name", name}}).text();
}

std::string allow_user(const Sources& sources, std::string_view body) {
  constexpr std::array<std::string_view, 1> fields{"user"};
  const std::string user = KeyRequest(body, fields).name("user");
  sources.ledger.allow_user(user, sources.author());
  return JsonValue::object({{"user", user}}).text();
}

std::string create_own_key(const Sources& sources, std::string_view body) {
  constexpr std::array<std::string_view, 2> fields{"name", "expires"};
  KeyTerms terms = KeyRequest(body, fields).terms(sources);
  terms.user = sources.only_user.value();
  // Spend, grants and restrictions go by a key's name, so nobody may choose another's.
  terms.name = terms.user + '/' + terms.name;
  check_name(terms.name, "name, with your own before it", true);

  const Duration longest = sources.config.sign_on.value().key_lifetime;
  terms.expires = terms.expires.value_or(sources.now + longest);
  if (terms.expires > sources.now + longest)
    throw BadInput(
        fmt::format("expires: your own keys last at most {}; ask for less", format_duration(longest)));
  if (sources.ledger.access(sources.today()).is_barred(terms.user)) throw BadInput("You are barred.");
  require_free(sources, terms.name, live_keys(sources));
  require_room_for_own_key(sources, terms.user);
  return issue(sources, terms).text();
}

std::string revoke_own_key(const Sources& sources, std::string_view body) {
  constexpr std::array<std::string_view, 1> fields{"name"};
  const std::string name = KeyRequest(body, fields).name("name");
  const auto is_it = [&](const IssuedKey& key) {
    return key.name == name && key.holder() == sources.only_user;
  };
  if (std::ranges::none_of(sources.ledger.access(sources.today()).keys, is_it))
    throw BadInput(fmt::format(R"(You have no issued key named "{}". GET /me/keys lists yours.)", name));
  sources.ledger.revoke_key(name, sources.author());
  return JsonValue::object({{"name", name}}).text();
}

}  // namespace sluice::admin
