#include "scenario.hpp"

#include <fmt/format.h>

#include "support/dialects.hpp"

namespace sluice::test {
namespace {

constexpr std::string_view number_mark = "request number ";
// Longer than hedge_after, so that a hedge usually starts. No assertion depends on that.
constexpr Duration slowness = 60ms;

// The standard's distributions differ between libraries, and a seed should mean the same everywhere.
bool chance(Random& random, unsigned percent) {
  return random() % 100 < percent;
}

Behaviour draw_behaviour(Random& random) {
  using enum Behaviour;
  constexpr std::array weighted{answer,
                                answer,
                                answer,
                                answer_with_reasoning,
                                answer_at_another_tier,
                                answer_from_the_cache,
                                answer_from_the_cache,
                                answer_from_the_cache,
                                answer_slowly,
                                answer_slowly,
                                answer_slowly,
                                answer_slowly,
                                overloaded,
                                throttled,
                                reset,
                                break_before_output,
                                break_after_output,
                                break_after_output,
                                break_after_output,
                                error_event,
                                reject,
                                refuse_the_key,
                                refuse_a_field,
                                refuse_a_field,
                                refuse_the_cap,
                                fumble,
                                finish_with_failure};
  return weighted.at(random() % weighted.size());
}

// A provider that was not asked for a stream has only one way to break off.
Script breaks_off(const std::string& events) {
  return [events](ProviderCall& call) {
    if (call.wants_stream()) call.open_stream().send(events);
  };
}

}  // namespace

Features Features::draw(Random& random) {
  return {.hedging = chance(random, 70),
          .whole_delivery = chance(random, 60),
          .overdraft = chance(random, 50),
          .key_pool = chance(random, 50),
          .user_budgets = chance(random, 50),
          .model_budget = chance(random, 30),
          .few_slots = chance(random, 40),
          .early_headers = chance(random, 30),
          .repair = chance(random, 80),
          .gateway_budget = chance(random, 50),
          .fit_cap = chance(random, 70),
          .preset = chance(random, 50),
          .tracing = chance(random, 50),
          .deployments = chance(random, 50),
          .team_budgets = chance(random, 50),
          .secrets = chance(random, 60),
          .keep_warm = chance(random, 70),
          .stages = chance(random, 60),
          .provider_errors = chance(random, 50)};
}

std::string Features::yaml() const {
  return fmt::format(
      R"(
x-cache: &cache {{cache_lifetime: 100ms, cache_refresh: one_token}}
providers:
  pa: {{base_url: "$A", quirks: *cache, {keys}}}
  pb: {{base_url: "$B", quirks: *cache, {preset}}}
  cloud: {{cloud: azure, base_url: "$B", api_key_command: [/bin/echo, token-0123456789], api_key_lifetime: 1s}}
models:
  a: {{{hosts}, price: {{input: 0.001, cached_input: 0, output: 1000}}, fallback: [b], limits: {{{model_limits}}}}}
  b: {{provider: pb, price: {{input: 0.001, cached_input: 0, output: 500}}}}
  cheap: {{provider: pb, price: {{input: 0, output: 100}}}}
defaults:
  hedge_after: {hedge_after}
  hedge_percent: 100
  delivery: {delivery}
  hold_headers: {hold_headers}
  repair: {repair}
  fit_cap: {fit_cap}
  keep_warm: {keep_warm}
  patience: 20ms
  max_wait: 100ms
  return_after: 0s
  breaker: {{failures: 8, open_for: 20ms}}
keys:
  - {{name: first, user: first, key: {first_key}, scopes: [inference, admin]}}
  - {{name: second, user: second, key: {second_key}, limits: {{daily_tokens: 1000000}}}}
workspaces:
  api: {{limits: {{daily_usd: {budget}, concurrency: {slots}}}{overdraft}}}
users:
  "*": {{limits: {{{user_limits}}}}}
limits: {{{gateway_limits}}}
teams:
  core: {{members: [first, second], limits: {{{team_limits}}}}}
log: {{provider_errors: {provider_errors}}}
{routes}
{traces}
{secrets}
{signing}
)",
      fmt::arg("provider_errors", provider_errors), fmt::arg("keep_warm", keep_warm ? "250ms" : "off"),
      fmt::arg("routes",
               stages ? "routes: [{match: {model: a, stage: editing, share: 50%}, chain: [b, a]}]" : ""),
      fmt::arg("team_limits", team_budgets ? "weekly_usd: 19, total_usd: 18" : "concurrency: 100"),
      fmt::arg("secrets", secrets ? "secrets: {detect: true}\nrestrictions: [{name: trusted, match: "
                                    "{secrets: true}, providers: [pb]}]"
                                  : ""),
      fmt::arg("signing",
               R"(tokens: [{issuer: "${ISSUER}", audience: sluice, require: {sub: job}, team: core}])"),
      fmt::arg("traces", tracing ? "traces: {}" : ""), fmt::arg("first_key", first_key),
      fmt::arg("preset", preset ? "preset: vllm" : ""), fmt::arg("fit_cap", fit_cap),
      fmt::arg("gateway_limits", gateway_budget ? "daily_usd: 21" : "concurrency: 100"),
      fmt::arg("second_key", second_key),
      fmt::arg("hosts",
               deployments
                   ? "deployments: [{provider: pa, weight: 2}, {provider: cloud, limits: {daily_usd: 4}}]"
                   : "provider: pa"),
      fmt::arg("keys", key_pool ? "api_key: [sk-first-0123456789, sk-second-0123456789]"
                                : "api_key: sk-first-0123456789"),
      fmt::arg("model_limits", model_budget ? "daily_usd: 8, concurrency: 3" : "concurrency: 100"),
      fmt::arg("hedge_after", hedging ? "5ms" : "off"),
      fmt::arg("delivery", whole_delivery ? "whole" : "live"),
      fmt::arg("hold_headers", early_headers ? "10ms" : "45s"), fmt::arg("budget", budget_usd),
      fmt::arg("repair", repair), fmt::arg("slots", few_slots ? 3 : 100),
      fmt::arg("overdraft",
               overdraft ? fmt::format(", over_budget: [cheap], over_budget_usd: {}", overdraft_usd) : ""),
      fmt::arg("user_limits", user_budgets ? "monthly_usd: 12, daily_tokens: 1000000" : "concurrency: 100"));
}

DrawnRequest DrawnRequest::draw(Random& random, int number) {
  DrawnRequest request{.number = number,
                       .dialect = every_dialect.at(random() % every_dialect.size()),
                       .stream = chance(random, 75),
                       .hangs_up = chance(random, 15),
                       .asks_for_much = chance(random, 10),
                       .has_secret = chance(random, 15),
                       .has_edited = chance(random, 40),
                       .is_in_run = chance(random, 50),
                       .key = chance(random, 50) ? first_key : second_key};
  for (auto& behaviours : request.behaviour_of_provider) {
    for (Behaviour& behaviour : behaviours) behaviour = draw_behaviour(random);
  }
  return request;
}

Post DrawnRequest::post() const {
  nlohmann::json request = first_request(dialect, "a", stream);
  const std::string text =
      fmt::format("{}{}. {}", number_mark, number, has_secret ? "npm_" + std::string(36, 'x') : "");
  const std::int64_t cap = asks_for_much ? 1000 * output_cap : output_cap;
  if (dialect == Dialect::gemini) {
    request["contents"][0]["parts"][0]["text"] = text;
    request["generationConfig"] = {{"maxOutputTokens", cap},
                                   {number % 2 == 0 ? "temperature" : "top_p", 0.5}};
  } else {
    const bool is_responses = dialect == Dialect::responses;
    request[is_responses ? "input" : "messages"][0]["content"] = text;
    request[is_responses ? "max_output_tokens" : "max_tokens"] = cap;
    request[number % 2 == 0 ? "temperature" : "top_p"] = 0.5;
  }
  if (has_edited && dialect == Dialect::openai) {
    const nlohmann::json call{{"id", "call_1"}, {"function", {{"name", "write"}, {"arguments", "{}"}}}};
    request["messages"].push_back({{"role", "assistant"}, {"tool_calls", {call}}});
    request["messages"].push_back({{"role", "tool"}, {"tool_call_id", "call_1"}, {"content", "Written."}});
  }
  Post sent = post_of(dialect, request);
  if (is_in_run) sent.path.insert(0, "/run/combination");
  // Some are large enough to be worked on off the loop.
  sent.body.insert(1, number % 16 == 5 ? 1'600'000 : 0, ' ');
  return sent;
}

std::size_t DrawnRequest::number_in(const Message& request) {
  return std::stoul(request.body.substr(request.body.find(number_mark) + number_mark.size()));
}

Script DrawnRequest::script(std::size_t provider, std::size_t earlier_calls) const {
  const auto& behaviours = behaviour_of_provider.at(provider);
  Script answer = answers(answer_text(), 10, output_cap / 2 + number);
  switch (earlier_calls < behaviours.size() ? behaviours.at(earlier_calls) : Behaviour::answer) {
    case Behaviour::answer: break;
    case Behaviour::answer_slowly:
      return [answer](ProviderCall& call) {
        if (!call.wait_for_hang_up(slowness)) answer(call);
      };
    case Behaviour::answer_with_reasoning:
      if (!stream) break;
      return streams(role_event() + events({R"({"choices":[{"delta":{"reasoning_content":"Well."}}]})"}) +
                     text_event(answer_text()) + finish_event() + usage_event() + done_event);
    case Behaviour::answer_at_another_tier:
      return replies(200, whole_answer(answer_text(), 10, output_cap).insert(1, R"("service_tier":"flex",)"));
    case Behaviour::answer_from_the_cache: {
      nlohmann::json cached = nlohmann::json::parse(whole_answer(answer_text(), 2000, output_cap / 2));
      cached["usage"]["prompt_tokens_details"]["cached_tokens"] = 1900;
      return replies(200, cached.dump());
    }
    case Behaviour::overloaded: return replies(529);
    case Behaviour::throttled:
      return replies(429, error_json("rate_limit_error", "Slow down."), {"retry-after-ms: 10"});
    case Behaviour::reset: return [](ProviderCall& call) { call.reset(); };
    case Behaviour::break_before_output: return breaks_off(role_event());
    case Behaviour::break_after_output: return breaks_off(role_event() + text_event("half"));
    case Behaviour::error_event:
      return breaks_off(role_event() + text_event("half") + error_event("server_error", "It broke."));
    case Behaviour::reject: return replies(400, error_json("invalid_request_error", "No."));
    case Behaviour::refuse_the_key:
      return replies(401, error_json("authentication_error", "It has expired."));
    case Behaviour::refuse_a_field:
      return replies(400, error_json("invalid_request_error",
                                     "Unrecognized request arguments supplied: temperature, top_p"));
    case Behaviour::refuse_the_cap:
      return replies(400, error_json("invalid_request_error", "The valid range of max_tokens is [1, 900]"));
    case Behaviour::fumble: return replies(400, error_json("tool_use_failed", "Failed to call a function."));
    case Behaviour::finish_with_failure:
      return breaks_off(role_event() + text_event("half") + finish_event("network_error") + done_event);
  }
  return answer;
}

}  // namespace sluice::test
