#include "sluice/mock/simulator.hpp"

#include <algorithm>
#include <utility>

#include "answer.hpp"
#include "cloud/credentials.hpp"
#include "cloud/restrictions.hpp"
#include "cloud/token_services.hpp"
#include "errors.hpp"
#include "refuse.hpp"
#include "request.hpp"
#include "sluice/core/text.hpp"
#include "sluice/mock/prompt.hpp"
#include "validation.hpp"

namespace sluice::mock {
namespace {

constexpr Duration usual_token_lifetime = 1h;

bool fits_text(const Rule& rule, std::string_view request) {
  const auto is_in_request = [&](const std::string& text) { return contains(request, text); };
  return std::ranges::all_of(rule.contains, is_in_request) && std::ranges::none_of(rule.lacks, is_in_request);
}

// The Host keeps two simulators from accepting each other's signatures. Claude's are otherwise good on every
// route, unless the model ties them to an account.
std::uint64_t signer_of(const Route& route, const Headers& headers, bool is_per_key) {
  const std::uint64_t simulator = stable_hash(headers.get("host"));
  if (!route.is_claude() || !is_per_key) return simulator;
  return stable_hash(account_of(route, headers), simulator);
}

std::string_view anthropic_version_of(const Route& route, wire::Json root, const Headers& headers) {
  if (!route.has_version_in_body()) return headers.get("anthropic-version");
  // Vertex counts tokens without one.
  return root["anthropic_version"] ? root["anthropic_version"].escaped().bytes : "vertex-2023-10-16";
}

}  // namespace

Simulator::Simulator(Script script)
    : script_(std::move(script)), uses_(script_.size()), defaults_(config::builtin_model_defaults()) {}

net::Task<> Simulator::handle(net::Exchange& exchange) {
  auto route = route_of(exchange.request());
  if (exchange.problem() || !route) {
    co_await handle_other(exchange);
    co_return;
  }
  std::optional<Accepted> request;
  {
    auto body = co_await exchange.read_body();
    auto accepted = body ? accept(*route, exchange.request().headers, std::move(body->bytes)) : body.error();
    if (!accepted) {
      send_error(exchange, *route, accepted.error());
      co_return;
    }
    request = std::move(*accepted);
  }
  const dialect::RequestSummary& summary = request->summary;
  if (route->only_counts()) {
    send_count(*route, summary.estimated_input, exchange);
    co_return;
  }
  Choice& choice = request->choice;
  const Rule* const rule = choice.rule;
  if (rule->delay > 0s) co_await exchange.waiter().sleep_until(Clock::now() + rule->delay);
  if (choice.refusal || rule->status != 200) {
    Failure failure = scripted_failure(*rule, rule->status);
    if (choice.refusal) {
      if (rule->status != 200) choice.refusal->status = rule->status;
      failure.reply = std::move(choice.refusal);
    }
    send_error(exchange, *route, failure, rule->compression);
    co_return;
  }
  // The cache is written only now, because a provider's entry becomes readable when its answer begins.
  Usage input{.input = rule->input_tokens.value_or(summary.estimated_input)};
  if (!request->prompt.empty()) input = bill(std::exchange(request->prompt, {}), rule->cache.value());
  co_await send_answer(*rule, *route, summary, request->signer, input, exchange);
}

// A request that is for no model is for a token service, or else an error.
net::Task<> Simulator::handle_other(net::Exchange& exchange) {
  const net::MessageHead& head = exchange.request();
  const TokenService service = token_service_for(head);
  if (exchange.problem() || service == nullptr) {
    const Failure no_route{.code = ErrorCode::not_found,
                           .message = "The simulated provider has no such route."};
    send_error(exchange, {}, exchange.problem().value_or(no_route));
    co_return;
  }
  const auto body = co_await exchange.read_body();
  if (!body) {
    send_error(exchange, {}, body.error());
    co_return;
  }
  const Rule& rule = choose_for_token(std::string(head.target).append(" ").append(body->bytes.view()));
  if (rule.delay > 0s) co_await exchange.waiter().sleep_until(Clock::now() + rule.delay);
  if (rule.status != 200) {
    send_error(exchange, {}, scripted_failure(rule, rule.status));
    co_return;
  }
  const ProviderReply reply =
      service({head, body->bytes.view(), rule.token_lifetime.value_or(usual_token_lifetime)});
  Headers headers;
  headers.add("Content-Type", reply.content_type);
  // Google's libraries take a token only from a metadata server that says this too.
  if (head.headers.has("metadata-flavor")) headers.add("Metadata-Flavor", "Google");
  exchange.respond(reply.status, headers, reply.body);
}

// Also settles the route's cloud, where only the model's name can tell.
Result<Simulator::Accepted> Simulator::accept(Route& route, const Headers& headers, Buffer body) {
  auto request = read_request(route, std::move(body));
  const std::string_view id = request ? std::string_view(request->summary.model) : "";
  if (route.may_be_bedrock && without_bedrock_prefixes(id) != id) route.cloud = Cloud::bedrock;
  if (auto failure = check_credentials(route, headers)) return std::move(*failure);
  if (!request) return request.error();
  if (auto error = check_restrictions(route, *request, headers)) return Failure{.message = std::move(*error)};

  const wire::Json root = request->root();
  const std::string_view name = route.cloud == Cloud::bedrock ? without_bedrock_prefixes(id) : id;
  config::Quirks quirks = defaults_.describe(provider_, name).quirks;
  Accepted accepted{.summary = request->summary,
                    .signer = signer_of(route, headers, quirks.reasoning_per_key)};
  const std::uint64_t other_signer = signer_of(route, headers, !quirks.reasoning_per_key);
  // Bedrock counts only a request that it would answer.
  const bool only_counts = route.only_counts() && !route.is_invoke();
  if (auto error = validate_request(route.endpoint.dialect,
                                    {root, anthropic_version_of(route, root, headers), accepted.signer,
                                     std::move(quirks), only_counts, other_signer}))
    return Failure{.message = std::move(*error)};
  if (route.only_counts()) return accepted;

  accepted.choice = choose(route, *request, headers);
  if (accepted.choice.rule->cache && takes_cache_marks(route.endpoint.dialect))
    accepted.prompt = read_prompt(root, account_of(route, headers) + ' ' + route.model);
  return accepted;
}

Usage Simulator::bill(const Prompt& prompt, const CacheSettings& settings) {
  const std::scoped_lock lock(cache_mutex_);
  return cache_.use(prompt, settings, Clock::now());
}

Simulator::Choice Simulator::choose(const Route& route, const dialect::Request& request,
                                    const Headers& headers) {
  for (std::size_t i = 0; i < script_.size(); ++i) {
    const Rule& rule = script_[i];
    const bool fits = !rule.token_lifetime &&
                      (rule.models.empty() || any_glob_matches(rule.models, request.summary.model)) &&
                      fits_text(rule, request.body.view());
    if (!fits) continue;
    auto refusal = refuse(rule, route, request, headers);
    if (rule.refusal && !refusal) continue;
    if (use_rule(i)) return {&rule, std::move(refusal)};
  }
  return {&plain_answer_};
}

const Rule& Simulator::choose_for_token(std::string_view request) {
  for (std::size_t i = 0; i < script_.size(); ++i) {
    if (script_[i].token_lifetime && fits_text(script_[i], request) && use_rule(i)) return script_[i];
  }
  return plain_answer_;
}

// False once the rule has been followed as many times as it allows.
bool Simulator::use_rule(std::size_t index) {
  const auto& times = script_[index].times;
  return !times || uses_[index]++ < *times;
}

}  // namespace sluice::mock
