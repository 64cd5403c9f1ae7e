#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "commands.hpp"
#include "control.hpp"
#include "ledger.hpp"
#include "sluice/admin/key_terms.hpp"
#include "sluice/core/text.hpp"
#include "sluice/core/text_table.hpp"
#include "sluice/store/ledger_client.hpp"

namespace sluice::cli {
namespace {

using store::LedgerClient;

void check_terms(const config::Config& config, const store::KeyTerms& terms) {
  admin::check_name(terms.name, "NAME", true);
  admin::check_name(terms.user, "--user", false);
  admin::check_name(terms.workspace, "--workspace", false);
  if (std::ranges::count(config.keys, terms.name, &config::Key::name) > 0) {
    throw UsageError(
        fmt::format(R"(the config already has a key named "{}"; choose another name)", terms.name));
  }
  admin::check_scopes_and_tools(terms, "--");
  // With no config file, the models depend on the daemon's environment, not on this one.
  if (!config.file.empty()) admin::check_models(config, terms, "--");
}

std::string or_else(const std::string& text, std::string_view otherwise) {
  return text.empty() ? std::string(otherwise) : text;
}

void add_row(TextTable& table, const store::KeyTerms& key, const std::string& created,
             const std::string& status) {
  const bool has_tools = std::ranges::count(key.scopes, "mcp") > 0;
  table.add({key.name, or_else(key.user, key.name), or_else(key.workspace, "-"),
             or_else(join(key.models, ","), "all"), join(key.scopes, ","),
             has_tools ? or_else(join(key.tools, ","), "all") : "-", created, status});
}

void revoke_in(LedgerClient ledger, const config::Config& config, const std::string& name) {
  ledger.revoke_key(name, WallClock::now());
  announce_change(ledger, config.data_dir);
}

// A leaked key is revoked locally while PostgreSQL is down. The command still fails, since other nodes go on
// accepting the key.
[[noreturn]] void revoke_on_this_node(const config::Config& config, const std::string& name,
                                      const store::PostgresUnavailable& error) {
  const auto keys = LedgerClient(config.data_dir, config.calendar, LedgerClient::Intent::read).keys();
  if (std::ranges::none_of(keys, [&](const auto& key) { return key.name == name && !key.revoked; }))
    throw error;
  revoke_in({config.data_dir, config.calendar, LedgerClient::Intent::write}, config, name);
  throw std::runtime_error(fmt::format(
      R"(the key "{}" is revoked on this node only. The others follow once PostgreSQL is back; to stop it )"
      "sooner, run this on each of them. {}",
      name, error.what()));
}

}  // namespace

void create_key(const Common& common, store::KeyTerms terms) {
  const config::Config config = load_config(common, Secrets::not_needed);
  if (terms.scopes.empty()) terms.scopes = {"inference"};
  check_terms(config, terms);
  LedgerClient ledger = open_ledger(config, LedgerClient::Intent::write);
  const bool is_first = config.keys.empty() && ledger.keys().empty();
  const std::string secret = ledger.create_key(terms, WallClock::now());
  std::cout << secret << '\n' << std::flush;
  std::cerr << "This key is shown only once; Sluice keeps just its hash.\n";
  if (is_first) std::cerr << "warning: this is the first key. From now on every caller needs a key.\n";
  announce_change(ledger, config.data_dir);
}

void list_keys(const Common& common) {
  const config::Config config = load_config(common, Secrets::not_needed);
  TextTable table(
      std::cout,
      {{"name"}, {"user"}, {"workspace"}, {"models"}, {"scopes"}, {"tools"}, {"created"}, {"status"}});
  for (const config::Key& key : config.keys) add_row(table, admin::terms_of(key), "in the config", "active");
  for (const store::IssuedKey& key : known_keys(config)) {
    add_row(table, key, format_day(config.calendar.day_of(key.created)),
            key.revoked ? "revoked " + format_day(config.calendar.day_of(*key.revoked)) : "active");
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
    revoke_in(open_ledger(config, LedgerClient::Intent::write), config, name);
  } catch (const store::PostgresUnavailable& error) {
    revoke_on_this_node(config, name, error);
  }
  std::cout << fmt::format("The key \"{}\" is revoked.\n", name);
}

}  // namespace sluice::cli
