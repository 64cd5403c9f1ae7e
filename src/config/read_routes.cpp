#include <fmt/format.h>

#include <algorithm>

#include "readers.hpp"
#include "sluice/core/text.hpp"

namespace sluice::config {
namespace {

std::vector<std::string> read_patterns(const Node& node) {
  if ((node.exists() || node.is_blank()) && node.items_or_self().empty())
    node.error("an empty list matches nothing; remove it");
  return node.texts_or_none();
}

Route::Match read_match(const Node& node) {
  Section section(node);
  Route::Match match{.model = read_patterns(section["model"]),
                     .persona = read_patterns(section["persona"]),
                     .task = read_patterns(section["task"]),
                     .workspace = read_patterns(section["workspace"]),
                     .user = read_patterns(section["user"])};
  for (const Node& header : section["header"].entries()) match.headers[header.key()] = read_patterns(header);
  return match;
}

// A name that is no model's becomes one, if the route has a chain to give it.
void resolve_models(const Node& node, bool has_chain, Route::Match& match, Config& config) {
  for (std::string& name : match.model) {
    if (is_glob(name) || std::ranges::count(config.route_models, name) > 0) continue;
    if (const auto model = config.catalogue.find_exact(name)) {
      name = model->name;
    } else if (has_chain) {
      config.route_models.push_back(name);
    } else if (!config.catalogue.find_unlisted(name)) {
      node.unknown("model", name, config.catalogue.model_names());
    }
  }
}

std::vector<Param> read_params(const Node& node) {
  constexpr std::array caps{"max_tokens", "max_completion_tokens", "max_output_tokens"};
  constexpr std::array reserved{"model", "messages", "input", "stream", "stream_options", "task_class", "n"};
  std::vector<Param> params;
  for (const Node& param : node.entries()) {
    if (std::ranges::count(caps, param.key()) > 0) param.error("set the route's max_output_tokens instead");
    if (std::ranges::count(reserved, param.key()) > 0)
      param.error("this field cannot have a default; remove it");
    params.push_back({param.key(), param.json()});
  }
  return params;
}

void read_hedge_after(const Node& node, std::optional<Duration>& hedge_after) {
  const auto text = node.text();
  if (!text) return;
  const bool is_off = equals_ignoring_case(*text, "off") || equals_ignoring_case(*text, "false");
  hedge_after = is_off ? std::nullopt : node.duration();
}

}  // namespace

void read_policy(Section& section, Policy& policy) {
  assign(policy.timeout, section["timeout"].duration());
  assign(policy.response_timeout, section["response_timeout"].duration());
  assign(policy.idle_timeout, section["idle_timeout"].duration());
  assign(policy.connect_timeout, section["connect_timeout"].duration());
  assign(policy.finish_grace, section["finish_grace"].duration());
  assign(policy.patience, section["patience"].duration(0s));
  assign(policy.max_wait, section["max_wait"].duration(0s));
  assign(policy.retries, section["retries"].integer(0, 100));
  assign(policy.deadline, section["deadline"].duration());
  assign(policy.hold_headers, section["hold_headers"].duration(0s));
  assign(policy.keepalive, section["keepalive"].duration());
  assign(policy.delivery, section["delivery"].choice<Delivery>({"live", "whole"}));
  read_hedge_after(section["hedge_after"], policy.hedge_after);
  assign(policy.hedge_percent, section["hedge_percent"].integer(1, 100));
  if (const auto marks = section["cache_marks"].boolean()) policy.cache_marks = marks;
  assign(policy.return_after, section["return_after"].duration(0s));
  Section guard(section["loop_guard"]);
  assign(policy.loop_guard.action, guard["action"].choice<LoopGuard::Action>({"off", "flag", "stop"}));
  assign(policy.loop_guard.repeats, guard["repeats"].integer(2, 1000));
  Section breaker(section["breaker"]);
  assign(policy.breaker.failures, breaker["failures"].integer(1, 1'000'000'000));
  assign(policy.breaker.open_for, breaker["open_for"].duration());
}

Route read_route(const Node& node, Config& config) {
  Section section(node);
  Route route{.name = section["name"].text().value_or(fmt::format("route-{}", config.routes.size() + 1)),
              .match = read_match(section["match"]),
              .chain = read_chain(section["chain"], config),
              .max_output_tokens = section["max_output_tokens"].integer(1, most_tokens),
              .params = read_params(section["params"]),
              .thinking = read_thinking(section["thinking"]),
              .policy = config.defaults,
              .allowance = read_allowance(section, config)};
  read_policy(section, route.policy);
  const Node chain = section["chain"];
  if (chain.exists() && chain.items_or_self().empty())
    chain.error("name at least one model, or leave it out");
  resolve_models(section["match"], chain.exists(), route.match, config);
  if (route.name.empty() || printable(route.name, 128) != route.name) {
    section["name"].expected("a name of 1 to 128 printable bytes");
  } else if (std::ranges::count(config.routes, route.name, &Route::name) > 0) {
    section["name"].error(fmt::format("another route is named \"{}\"; rename one", route.name));
  }
  return route;
}

}  // namespace sluice::config
