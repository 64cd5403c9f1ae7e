#include <algorithm>
#include <array>

#include "sluice/core/failure.hpp"
#include "sluice/replay/comparison.hpp"

namespace sluice::replay {
namespace {

store::Figures figures_of(const AttemptRecord& attempt) {
  const Usage& usage = attempt.usage;
  return {.input = usage.input,
          .cached = usage.cached,
          .output = usage.output,
          .unpriced_tokens = attempt.cost ? 0 : usage.total(),
          .priced_cost = attempt.cost.value_or(Money())};
}

}  // namespace

bool is_refusal(std::string_view outcome) {
  constexpr std::array codes{ErrorCode::budget_exceeded, ErrorCode::rate_limit_exceeded,
                             ErrorCode::overloaded,      ErrorCode::forbidden,
                             ErrorCode::restricted,      ErrorCode::model_not_found};
  return std::ranges::any_of(codes, [&](ErrorCode code) { return name_of(code) == outcome; });
}

void Tally::add(const RequestRecord& request) {
  store::Figures whole{.requests = 1};
  for (const AttemptRecord& attempt : request.attempts) {
    store::Figures figures = figures_of(attempt);
    whole += figures;
    if (&attempt == &request.attempts.back()) figures.requests = 1;
    if (figures != store::Figures{}) models[attempt.model] += figures;
  }
  if (request.attempts.empty()) models[""] += whole;
  routes[request.route] += whole;
  total += whole;
  if (request.is_refresh()) {
    refreshes += whole;
    return;
  }
  ++outcomes[request.outcome];
  if (request.waited < shortest_wait) return;
  ++delayed;
  waited += request.waited;
  longest_wait = std::max(longest_wait, request.waited);
}

std::int64_t Tally::refused() const {
  std::int64_t sum = 0;
  for (const auto& [outcome, count] : outcomes) sum += is_refusal(outcome) ? count : 0;
  return sum;
}

}  // namespace sluice::replay
