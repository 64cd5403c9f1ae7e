#include "sluice/mock/simulator.hpp"

#include <algorithm>

#include "performance.hpp"
#include "sluice/core/text.hpp"
#include "sluice/dialect/errors.hpp"

namespace sluice::mock {
namespace {

void send_error(net::Exchange& exchange, Dialect dialect, const Failure& failure) {
  Headers headers;
  headers.add("Content-Type", "application/json");
  if (failure.retry_after) {
    headers.add("Retry-After",
                std::to_string(std::chrono::ceil<std::chrono::seconds>(*failure.retry_after).count()));
    headers.add("retry-after-ms", std::to_string(to_milliseconds(*failure.retry_after)));
  }
  exchange.respond(failure.status(), headers, dialect::error_body(dialect, failure));
}

}  // namespace

net::Task<> Simulator::handle(net::Exchange& exchange) {
  const auto endpoint = dialect::endpoint_at(dialect::bare_path(exchange.request().path()));
  if (exchange.problem() || !endpoint || endpoint->operation != dialect::Operation::converse) {
    const Failure no_route{.code = ErrorCode::not_found,
                           .message = "The simulated provider has no such route."};
    send_error(exchange, Dialect::openai, exchange.problem().value_or(no_route));
    co_return;
  }
  dialect::RequestSummary summary;
  const Rule* rule = nullptr;
  {
    auto body = co_await exchange.read_body();
    auto request = body ? dialect::read_request(*endpoint, std::move(body->bytes)) : body.error();
    if (!request) {
      send_error(exchange, endpoint->dialect, request.error());
      co_return;
    }
    summary = request->summary;
    rule = &rule_for(summary.model, request->body.view());
  }
  if (rule->delay > 0s) co_await exchange.waiter().sleep_until(Clock::now() + rule->delay);
  if (rule->status != 200) {
    send_error(exchange, endpoint->dialect, scripted_failure(*rule, rule->status));
    co_return;
  }
  co_await perform(*rule, summary, exchange);
}

const Rule& Simulator::rule_for(std::string_view model, std::string_view body) {
  const auto is_in_body = [&](const std::string& text) { return contains(body, text); };
  for (std::size_t i = 0; i < script_.size(); ++i) {
    const Rule& rule = script_[i];
    const bool fits = (rule.models.empty() || any_glob_matches(rule.models, model)) &&
                      std::ranges::all_of(rule.contains, is_in_body) &&
                      std::ranges::none_of(rule.lacks, is_in_body);
    if (fits && (!rule.times || uses_[i]++ < *rule.times)) return rule;
  }
  return plain_answer_;
}

}  // namespace sluice::mock
