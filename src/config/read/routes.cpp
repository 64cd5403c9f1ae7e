#include <fmt/format.h>

#include <algorithm>

#include "readers.hpp"
#include "sluice/core/text.hpp"

namespace sluice::config {
namespace {

std::vector<Stage> read_stages(const Node& node) {
  std::vector<Stage> stages;
  if (read_patterns(node).empty()) return stages;
  for (const Node& item : node.items_or_self()) {
    if (const auto stage = as_choice<Stage>(item, {stage_names.begin(), stage_names.end()}))
      stages.push_back(*stage);
  }
  return stages;
}

std::optional<Share> read_share(const Node& node) {
  if (!node.exists() && !node.is_blank()) return std::nullopt;
  const std::string text = node.text().value_or("");
  const double percent =
      text.ends_with('%') ? parse_number(trim(text.substr(0, text.size() - 1))).value_or(-1) : -1;
  if (percent >= 0 && percent <= 100) return Share{.size = percent / 100};
  return node.expected("a share from 0% to 100%, such as 20%");
}

// Routes that differ only in their shares are the arms of one trial, so each takes other conversations.
// Other routes start at the same point, so that one trial can have a route for each stage.
void place_share(Route::Match& match, const std::vector<Route>& earlier) {
  if (!match.share) return;
  for (const Route& route : earlier) {
    const std::optional<Share>& taken = route.match.share;
    Route::Match other = route.match;
    other.share = match.share;
    if (taken && other == match) match.share->from += taken->size;
  }
}

Route::Match read_match(const Node& node) {
  Section section(node);
  Route::Match match{.model = read_patterns(section["model"]),
                     .persona = read_patterns(section["persona"]),
                     .task = read_patterns(section["task"]),
                     .workspace = read_patterns(section["workspace"]),
                     .user = read_patterns(section["user"]),
                     .team = read_patterns(section["team"]),
                     .repository = read_repository_patterns(section["repository"]),
                     .stage = read_stages(section["stage"]),
                     .share = read_share(section["share"])};
  for (const Node& header : section["header"].entries()) match.headers[header.key()] = read_patterns(header);
  return match;
}

// If the route has a chain, a matched name that is not a model's becomes a name that clients can ask for.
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
    params.push_back({param.key(), as_json(param)});
  }
  return params;
}

bool is_off(std::string_view text) {
  return equals_ignoring_case(text, "off") || equals_ignoring_case(text, "false");
}

std::optional<KeepWarm> read_keep_warm(const Node& node) {
  const auto text = node.text();
  if (!text) return std::nullopt;
  if (equals_ignoring_case(*text, "auto")) return KeepWarm{KeepWarm::Mode::automatic};
  const auto span = is_off(*text) ? Duration::zero() : parse_duration(*text);
  if (!span || *span > 24h) return node.expected("off, auto, or a time of up to 24h, such as 30min");
  return *span == Duration::zero() ? KeepWarm{} : KeepWarm{KeepWarm::Mode::fixed, *span};
}

void read_hedge_after(const Node& node, std::optional<Duration>& hedge_after) {
  const auto text = node.text();
  if (text) hedge_after = is_off(*text) ? std::nullopt : as_duration(node);
}

}  // namespace

std::vector<std::string> read_patterns(const Node& node) {
  if ((node.exists() || node.is_blank()) && node.items_or_self().empty())
    node.error("an empty list matches nothing; remove it");
  return node.texts_or_none();
}

void read_policy(Section& section, Policy& policy) {
  assign(policy.timeout, as_duration(section["timeout"]));
  assign(policy.response_timeout, as_duration(section["response_timeout"]));
  assign(policy.idle_timeout, as_duration(section["idle_timeout"]));
  assign(policy.connect_timeout, as_duration(section["connect_timeout"]));
  assign(policy.finish_grace, as_duration(section["finish_grace"]));
  assign(policy.patience, as_duration(section["patience"], 0s));
  assign(policy.max_wait, as_duration(section["max_wait"], 0s));
  assign(policy.retries, as_integer(section["retries"], 0, 100));
  assign(policy.deadline, as_duration(section["deadline"]));
  assign(policy.hold_headers, as_duration(section["hold_headers"], 0s));
  assign(policy.keepalive, as_duration(section["keepalive"]));
  assign(policy.delivery, as_choice<Delivery>(section["delivery"], {"live", "whole"}));
  read_hedge_after(section["hedge_after"], policy.hedge_after);
  assign(policy.hedge_percent, as_integer(section["hedge_percent"], 1, 100));
  if (const auto marks = as_boolean(section["cache_marks"])) policy.cache_marks = marks;
  assign(policy.keep_warm, read_keep_warm(section["keep_warm"]));
  assign(policy.return_after, as_duration(section["return_after"], 0s));
  assign(policy.repair, as_boolean(section["repair"]));
  assign(policy.fit_cap, as_boolean(section["fit_cap"]));
  Section guard(section["loop_guard"]);
  assign(policy.loop_guard.action, as_choice<LoopGuard::Action>(guard["action"], {"off", "flag", "stop"}));
  assign(policy.loop_guard.repeats, as_integer(guard["repeats"], 2, 1000));
  Section breaker(section["breaker"]);
  assign(policy.breaker.failures, as_integer(breaker["failures"], 1, 1'000'000'000));
  assign(policy.breaker.open_for, as_duration(breaker["open_for"]));
}

Route read_route(const Node& node, Config& config) {
  Section section(node);
  Route route{.name = section["name"].text().value_or(fmt::format("route-{}", config.routes.size() + 1)),
              .match = read_match(section["match"]),
              .chain = read_chain(section["chain"], config),
              .max_output_tokens = as_integer(section["max_output_tokens"], 1, most_tokens),
              .params = read_params(section["params"]),
              .thinking = read_thinking(section["thinking"]),
              .policy = config.defaults,
              .allowance = read_allowance(section, config)};
  read_policy(section, route.policy);
  const Node chain = section["chain"];
  if (chain.exists() && chain.items_or_self().empty())
    chain.error("name at least one model, or leave it out");
  resolve_models(section["match"], chain.exists(), route.match, config);
  place_share(route.match, config.routes);
  if (route.name.empty() || printable(route.name, 128) != route.name) {
    section["name"].expected("a name of 1 to 128 printable bytes");
  } else if (std::ranges::count(config.routes, route.name, &Route::name) > 0) {
    section["name"].error(fmt::format("another route is named \"{}\"; rename one", route.name));
  }
  return route;
}

}  // namespace sluice::config
