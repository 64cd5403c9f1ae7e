#include "sluice/admin/keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "json_of.hpp"
#include "sluice/admin/key_terms.hpp"
#include "sluice/wire/json_document.hpp"

namespace sluice::admin {
namespace {

using store::IssuedKey;
using store::KeyTerms;

constexpr std::size_t longest_list = 100;

wire::JsonDocument read_object(std::string_view body, std::span<const std::string_view> fields) {
  auto document = wire::JsonDocument::scan(body);
  if (!document || !document->root().is_object())
    throw BadInput(R"(The body must be a JSON object, such as {"name": "build-server"}.)");
  for (const wire::Json member : document->root()) one_of(unescape(member.key()), fields, "unknown field");
  return std::move(*document);
}

std::string read_name(wire::Json value, std::string_view field, bool is_required) {
  if (value && !value.is_string()) throw BadInput(fmt::format("{}: expected a string", field));
  std::string name = value.text();
  check_name(name, field, is_required);
  return name;
}

std::vector<std::string> read_names(wire::Json list, std::string_view field) {
  if (list && (!list.is_array() || std::ranges::distance(list) > std::ptrdiff_t{longest_list}))
    throw BadInput(fmt::format("{}: expected a list of at most {} names", field, longest_list));
  std::vector<std::string> names;
  for (const wire::Json item : list) names.push_back(read_name(item, field, true));
  return names;
}

KeyTerms read_terms(const config::Config& config, std::string_view body) {
  constexpr std::array<std::string_view, 6> fields{"name", "user", "workspace", "models", "scopes", "tools"};
  const wire::JsonDocument document = read_object(body, fields);
  const wire::Json given = document.root();
  KeyTerms terms{.name = read_name(given["name"], "name", true),
                 .user = read_name(given["user"], "user", false),
                 .workspace = read_name(given["workspace"], "workspace", false),
                 .models = read_names(given["models"], "models"),
                 .scopes = given["scopes"] ? read_names(given["scopes"], "scopes")
                                           : std::vector<std::string>{"inference"},
                 .tools = read_names(given["tools"], "tools")};
  check_scopes_and_tools(terms, "");
  check_models(config, terms, "");
  return terms;
}

std::vector<KeyTerms> live_keys(const Sources& sources) {
  const std::vector<IssuedKey> issued = sources.ledger.access(sources.today()).keys;
  std::vector<KeyTerms> keys(issued.begin(), issued.end());
  std::ranges::transform(sources.config.keys, std::back_inserter(keys), terms_of);
  return keys;
}

bool is_admin(const KeyTerms& key) {
  return std::ranges::count(key.scopes, "admin") > 0;
}

JsonValue key_json(const KeyTerms& key, std::optional<WallTime> created, std::optional<WallTime> revoked) {
  return JsonValue::object({{"name", key.name},
                            {"user", key.user},
                            {"workspace", key.workspace},
                            {"models", key.models},
                            {"tools", key.tools},
                            {"scopes", key.scopes},
                            {"source", created ? "issued" : "config"},
                            {"created", created},
                            {"revoked", revoked}});
}

}  // namespace

std::string keys_json(const Sources& sources) {
  const std::vector<IssuedKey> issued = sources.ledger.keys();
  std::vector<JsonValue> keys;
  keys.reserve(sources.config.keys.size() + issued.size());
  for (const config::Key& key : sources.config.keys) keys.push_back(key_json(terms_of(key), {}, {}));
  for (const IssuedKey& key : issued) keys.push_back(key_json(key, key.created, key.revoked));
  return JsonValue::object({{"keys", keys}}).text();
}

std::string create_key(const Sources& sources, std::string_view body) {
  const KeyTerms terms = read_terms(sources.config, body);
  const std::vector<KeyTerms> keys = live_keys(sources);
  if (std::ranges::count(keys, terms.name, &KeyTerms::name) > 0)
    throw BadInput(fmt::format(R"(A key named "{}" already exists. Choose another name.)", terms.name));
  if (!is_admin(terms) && std::ranges::none_of(keys, is_admin)) {
    throw BadInput(
        "From the first key on, every caller needs one, and none would open /admin. Give this key the scope "
        "admin, or use `sluice keys create`.");
  }
  return JsonValue::object({{"name", terms.name}, {"key", sources.ledger.create_key(terms, sources.now)}})
      .text();
}

std::string revoke_key(const Sources& sources, std::string_view body) {
  constexpr std::array<std::string_view, 1> fields{"name"};
  const std::string name = read_name(read_object(body, fields).root()["name"], "name", true);
  if (std::ranges::count(sources.config.keys, name, &config::Key::name) > 0)
    throw BadInput(
        fmt::format(R"(The key "{}" is in the config. Remove it there, and reload Sluice.)", name));
  std::vector<KeyTerms> keys = live_keys(sources);
  if (std::erase_if(keys, [&](const KeyTerms& key) { return key.name == name; }) == 0)
    throw BadInput(fmt::format(R"(No key in force is named "{}". GET /admin/keys lists them.)", name));
  if (std::ranges::none_of(keys, is_admin)) {
    throw BadInput(
        "This is the last key with the scope admin. Create another first, or use `sluice keys revoke`.");
  }
  sources.ledger.revoke_key(name, sources.now);
  return JsonValue::object({{"name", name}}).text();
}

}  // namespace sluice::admin
