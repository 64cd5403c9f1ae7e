#pragma once

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sluice/config/agents.hpp"
#include "sluice/config/catalogue.hpp"
#include "sluice/config/ip_address.hpp"
#include "sluice/config/proxies.hpp"
#include "sluice/config/reporting.hpp"
#include "sluice/config/restrictions.hpp"
#include "sluice/config/sign_on.hpp"
#include "sluice/core/calendar.hpp"

namespace sluice::config {

struct ClusterSettings;
struct McpSettings;

enum class Delivery : std::uint8_t { live, whole };

struct LoopGuard {
  enum class Action : std::uint8_t { off, flag, stop };

  Action action = Action::flag;
  std::int64_t repeats = 5;  // the same calls with the same results, this many times in a row
};

struct KeepWarm {
  enum class Mode : std::uint8_t { off, automatic, fixed };

  Mode mode = Mode::off;
  Duration span{};  // if it is fixed: how long after a conversation's last request

  bool is_on() const { return mode != Mode::off; }
};

enum class Stage : std::uint8_t { exploring, editing, stuck };
inline constexpr std::array<std::string_view, 3> stage_names{"exploring", "editing", "stuck"};

constexpr std::string_view name_of(Stage stage) {
  return stage_names.at(static_cast<std::size_t>(stage));
}

// Every conversation has a fixed point from 0 to 1. This is a range of such points.
struct Share {
  double from = 0;
  double size = 0;

  bool operator==(const Share&) const = default;
};

// The keys of `defaults`, each of which a route may set too.
struct Policy {
  Duration timeout = 120s;
  Duration response_timeout = 600s;
  Duration idle_timeout = 180s;
  Duration connect_timeout = 5s;
  Duration finish_grace = 2s;
  Duration patience = 5s;
  Duration max_wait = 30s;
  std::int64_t retries = 2;
  Duration deadline = 300s;
  BreakerPolicy breaker;
  Duration hold_headers = 45s;
  Duration keepalive = 15s;
  Delivery delivery = Delivery::live;
  std::optional<Duration> hedge_after;
  std::int64_t hedge_percent = 10;
  std::optional<bool> cache_marks;  // unset: where the model is known to take them
  KeepWarm keep_warm;
  Duration return_after = 5min;  // how long a conversation stays with the model it fell back to
  LoopGuard loop_guard;
  bool repair = true;
  bool fit_cap = true;
};

// What the gateway, or a route, workspace, team, user or key may use.
struct Allowance {
  Limits limits;
  Chain over_budget;
  std::optional<Money> over_budget_usd;
};

struct Param {
  std::string name;
  std::string json;
};

struct Route {
  // Lists of globs; an empty list matches anything.
  struct Match {
    std::vector<std::string> model;
    std::vector<std::string> persona;
    std::vector<std::string> task;
    std::vector<std::string> workspace;
    std::vector<std::string> user;
    std::map<std::string, std::vector<std::string>> headers;
    std::vector<std::string> team;
    std::vector<std::string> repository;
    std::vector<Stage> stage;
    std::optional<Share> share;

    bool operator==(const Match&) const = default;
  };

  std::string name;
  Match match;
  Chain chain;
  std::optional<Tokens> max_output_tokens;
  std::vector<Param> params;
  std::optional<Thinking> thinking;
  Policy policy;
  Allowance allowance;
  bool is_builtin = false;  // it lends its chain to an earlier route that matches and has none
};

// Workspaces, users or teams.
struct Allowances {
  std::map<std::string, Allowance, std::less<>> named;
  std::optional<Allowance> each_other;  // "*"

  const Allowance* find(std::string_view name) const {
    if (const auto found = named.find(name); found != named.end()) return &found->second;
    return each_other ? &*each_other : nullptr;
  }
};

// Who is in which team. Both keep the config's order.
struct Memberships {
  struct Group {
    std::string name;  // at the sign-on's issuer
    std::string team;
  };
  std::map<std::string, std::vector<std::string>, std::less<>> teams_of_user;
  std::vector<Group> groups;
};

enum class KeyScope : std::uint8_t { inference, mcp, admin };
inline constexpr std::array<std::string_view, 3> key_scope_names{"inference", "mcp", "admin"};

struct Key {
  std::string name;
  std::string secret;  // empty for an issued key, of which only a hash is kept
  std::string user;
  std::string workspace;
  std::vector<std::string> models;  // names or globs; none means any
  std::vector<std::string> tools;   // names or globs of the form server__tool; none means any
  std::vector<KeyScope> scopes{KeyScope::inference};
  bool trust_user_header = false;
  Allowance allowance;
  std::string team;
  std::vector<std::string> group_teams;  // those that its user's groups gave at their last sign-in
};

// An entry of `tokens`: the JWTs that are taken in place of a key.
struct TokenRule {
  Issuer issuer;
  std::string audience;
  RequiredClaims required;
  std::string user_claim = "sub";
  Key terms;  // all but the user, which each token names
};

struct ServerLimits {
  std::size_t max_request_size = std::size_t{64} << 20;
  std::size_t max_buffered_size = std::size_t{512} << 20;
  std::size_t max_warm_size = std::size_t{128} << 20;
  std::size_t max_event_size = std::size_t{16} << 20;
  std::size_t max_response_size = std::size_t{64} << 20;
  std::size_t max_connections = 20'000;
  std::size_t max_waiting = 10'000;
  Duration client_idle_timeout = 180s;
  Duration client_timeout = 60s;
  Duration drain_timeout = 25s;
};

struct ListenerTls {
  std::string cert_file;
  std::string key_file;
};

struct LogSettings {
  enum class Level : std::uint8_t { debug, info, warn, error, off };
  enum class Format : std::uint8_t { text, json };

  Level level = Level::info;
  std::optional<Format> format;
  bool provider_errors = false;  // rows keep what providers said, which may quote a prompt
};

struct LedgerSettings {
  enum class OnFailure : std::uint8_t { serve, refuse };

  std::optional<std::chrono::days> retention;
  OnFailure on_failure = OnFailure::serve;
};

struct ReasoningSettings {
  std::size_t memory = std::size_t{32} << 20;
  std::size_t disk = std::size_t{2} << 30;
};

struct Currency {
  std::string code;
  Money per_usd;
};

// Immutable once loaded. A request keeps the one it started with.
struct Config {
  std::filesystem::path file;  // empty when the built-in catalogue is used instead of a file
  HostPort listen{"127.0.0.1", 8787};
  std::optional<std::size_t> threads;
  LogSettings log;
  ServerLimits server;
  bool allow_anonymous = false;
  std::vector<std::string> allowed_origins;
  std::optional<ListenerTls> tls;
  std::vector<IpRange> trusted_proxies;
  Proxies proxies;
  std::optional<AlertSettings> alerts;
  std::optional<TraceSettings> traces;

  std::filesystem::path data_dir;
  Calendar calendar;
  LedgerSettings ledger;
  ReasoningSettings reasoning;
  std::optional<Currency> currency;

  Catalogue catalogue;
  Policy defaults;
  std::vector<Route> routes;
  std::vector<std::string> route_models;  // names such as "auto", which only routes define
  Allowance gateway;
  Allowances workspaces;
  Allowances users;
  Allowances teams;
  Memberships memberships;
  std::vector<Key> keys;
  std::vector<TokenRule> tokens;
  std::optional<SignOn> sign_on;
  std::vector<Restriction> restrictions;
  std::shared_ptr<const SecretDetection> secret_detection;  // null unless secrets.detect is on
  Recognition recognition;
  std::shared_ptr<const McpSettings> mcp;          // null with no mcp_servers
  std::shared_ptr<const ClusterSettings> cluster;  // null for a single node

  std::vector<std::string> secrets;   // redacted from providers' error messages
  std::vector<std::string> warnings;  // legal, but probably not what was meant

  // Even where no key has been issued.
  bool requires_key() const { return !keys.empty() || !tokens.empty() || sign_on; }
  bool keeps_any_warm() const {
    return defaults.keep_warm.is_on() ||
           std::ranges::any_of(routes, [](const Route& route) { return route.policy.keep_warm.is_on(); });
  }

  // Among `keys` and `tokens`; null if there is none.
  const Key* key_named(std::string_view name) const {
    for (const Key& key : keys) {
      if (key.name == name) return &key;
    }
    for (const TokenRule& rule : tokens) {
      if (rule.terms.name == name) return &rule.terms;
    }
    return nullptr;
  }
};

// The scopes whose names need not be in the config, since "*" stands for all the others.
struct OpenScopeKind {
  std::string_view name;  // its section is the plural
  Allowances Config::* allowances;
};
inline constexpr std::array<OpenScopeKind, 3> open_scope_kinds{
    {{"workspace", &Config::workspaces}, {"user", &Config::users}, {"team", &Config::teams}}};

}  // namespace sluice::config
