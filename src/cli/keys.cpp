#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "commands.hpp"
#include "control.hpp"
#include "sluice/core/text.hpp"
#include "sluice/routing/plan.hpp"
#include "sluice/store/books.hpp"
#include "sluice/store/table.hpp"

namespace sluice::cli {
namespace {

using store::Books;

constexpr std::size_t longest_tool_name = 256;

void check_tools(const KeyOptions& options) {
  for (const std::string& tool : options.tools) {
    const std::string shown = printable(trim(tool), longest_tool_name);
    if (shown == tool && (contains(tool, "__") || is_glob(tool))) continue;
    throw UsageError(fmt::format(
        R"(--tools: "{}" is not of the form server__tool; for all of a server's, write server__*)", shown));
  }
  if (!options.tools.empty() && std::ranges::count(options.scopes, "mcp") == 0)
    throw UsageError("--tools: a key needs the scope mcp to use tools; add --scopes inference,mcp");
}

void check_terms(const config::Config& config, const KeyOptions& options) {
  for (const std::string& name : {options.name, options.user, options.workspace}) {
    if (printable(trim(name), Caller::longest_name) != name || options.name.empty()) {
      throw UsageError("a name must be printable text of 1 to 128 bytes, with no outer spaces");
    }
  }
  if (std::ranges::count(config.keys, options.name, &config::Key::name) > 0) {
    throw UsageError(
        fmt::format(R"(the config already has a key named "{}"; choose another name)", options.name));
  }
  for (const std::string& scope : options.scopes) {
    if (std::ranges::count(config::key_scope_names, scope) == 0) {
      throw UsageError(fmt::format(R"(--scopes: unknown scope "{}"; use inference, mcp or admin)", scope));
    }
  }
  for (const std::string& model : options.models) {
    // With no config file, the models depend on the daemon's environment, not on this one.
    if (config.file.empty() || is_glob(model) || routing::resolve_name(config, model)) continue;
    throw UsageError(fmt::format(R"(--models: unknown model "{}"; the closest are: {})", model,
                                 join(closest(model, routing::usable_names(config, nullptr), 3))));
  }
}

std::string or_else(const std::string& text, std::string_view otherwise) {
  return text.empty() ? std::string(otherwise) : text;
}

std::string tools_cell(const std::vector<std::string>& scopes, const std::vector<std::string>& tools) {
  return std::ranges::count(scopes, "mcp") == 0 ? "-" : or_else(join(tools, ","), "all");
}

void revoke_in(Books books, const config::Config& config, const std::string& name) {
  books.revoke_key(name, WallClock::now());
  announce_change(books, config.data_dir);
}

// A leaked key must not have to wait for PostgreSQL. It is still a failure, since other nodes take the key.
[[noreturn]] void revoke_on_this_node(const config::Config& config, const std::string& name,
                                      const store::PostgresAway& away) {
  const auto keys = Books(config.data_dir, config.calendar, Books::Intent::read).keys();
  if (std::ranges::none_of(keys, [&](const auto& key) { return key.name == name && !key.revoked; }))
    throw away;
  revoke_in({config.data_dir, config.calendar, Books::Intent::write}, config, name);
  throw std::runtime_error(fmt::format(
      R"(the key "{}" is revoked on this node only. The others follow once PostgreSQL is back; to stop it )"
      "sooner, run this on each of them. {}",
      name, away.what()));
}

}  // namespace

void create_key(const Common& common, const KeyOptions& options) {
  const config::Config config = load_config(common, Secrets::not_needed);
  check_terms(config, options);
  check_tools(options);
  Books books = open_books(config, Books::Intent::write);
  const bool is_first = config.keys.empty() && books.keys().empty();
  const std::string secret = books.create_key(
      {options.name, options.user, options.workspace, options.models,
       options.scopes.empty() ? std::vector<std::string>{"inference"} : options.scopes, options.tools},
      WallClock::now());
  std::cout << secret << '\n' << std::flush;
  std::cerr << "This key is shown only once; Sluice keeps just its hash.\n";
  if (is_first) std::cerr << "warning: this is the first key. From now on every caller needs a key.\n";
  announce_change(books, config.data_dir);
}

void list_keys(const Common& common) {
  const config::Config config = load_config(common, Secrets::not_needed);
  store::Table table(
      std::cout,
      {{"name"}, {"user"}, {"workspace"}, {"models"}, {"scopes"}, {"tools"}, {"created"}, {"status"}});
  for (const config::Key& key : config.keys) {
    std::vector<std::string> scopes;
    scopes.reserve(key.scopes.size());
    for (const auto scope : key.scopes)
      scopes.emplace_back(config::key_scope_names.at(static_cast<std::size_t>(scope)));
    table.add({key.name, or_else(key.user, key.name), or_else(key.workspace, "-"),
               or_else(join(key.models, ","), "all"), join(scopes, ","), tools_cell(scopes, key.tools),
               "in the config", "active"});
  }
  for (const store::IssuedKey& key : known_keys(config)) {
    table.add({key.name, or_else(key.user, key.name), or_else(key.workspace, "-"),
               or_else(join(key.models, ","), "all"), join(key.scopes, ","),
               tools_cell(key.scopes, key.tools), format_day(config.calendar.day_of(key.created)),
               key.revoked ? "revoked " + format_day(config.calendar.day_of(*key.revoked)) : "active"});
  }
  table.finish();
}

void revoke_key(const Common& common, const std::string& name) {
  const config::Config config = load_config(common, Secrets::not_needed);
  if (std::ranges::count(config.keys, name, &config::Key::name) > 0) {
    throw UsageError(
        fmt::format(R"("{}" is in {}; remove it there and reload Sluice)", name, config.file.string()));
  }
  try {
    revoke_in(open_books(config, Books::Intent::write), config, name);
  } catch (const store::PostgresAway& away) {
    revoke_on_this_node(config, name, away);
  }
  std::cout << fmt::format("The key \"{}\" is revoked.\n", name);
}

}  // namespace sluice::cli
