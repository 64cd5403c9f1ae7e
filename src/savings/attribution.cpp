#include "sluice/savings/attribution.hpp"

#include <algorithm>

#include "sluice/core/text.hpp"

namespace sluice::savings {

namespace {

using routing::ConversationState;

// The tokens that were read only because the cache had been kept past its usual lifetime.
Tokens kept_warm(const AnsweredTurn& answered) {
  const ConversationState* const last = answered.turn.earlier();
  const routing::Turn::Answer& answer = answered.answer;
  if (last == nullptr || !last->may_be_kept_warm || answer.sent < last->cache.sent + last->cache.lifetime ||
      !answered.turn.is_cached_at(answer.model, answer.sent))
    return 0;
  const Tokens read = std::min(answer.attempt.usage.cached, last->cacheable);
  return std::max<Tokens>(0, read - (answered.is_prefix_in_use ? answered.record.prefix_tokens : 0));
}

// The tokens that one model would have had in its cache, had routes not moved the conversation.
Tokens lost_by_moving(const AnsweredTurn& answered) {
  const ConversationState* const last = answered.turn.earlier();
  const std::optional<ConversationState>& state = answered.turn.state();
  if (last == nullptr || !state || !answered.turn.continues()) return 0;
  const bool was_routed = last->model == last->first_model && last->asked == state->asked;
  if (!was_routed || last->model == state->model || answered.answer.sent >= last->cache.expires()) return 0;
  const Usage& usage = answered.answer.attempt.usage;
  return std::max<Tokens>(0, std::min(last->cacheable, usage.input) - usage.cached);
}

// A fallback is an outage's doing, and a model with no price cannot be compared.
Money saved_by_routing(const AnsweredTurn& answered) {
  const routing::Turn::Answer& answer = answered.answer;
  const config::ModelPtr& usual = answer.plan.usual_model;
  if (!usual || !usual->price || !answer.model.price || answer.model.name != answer.plan.chain.front()->name)
    return {};

  const Usage& usage = answer.attempt.usage;
  const Tokens lost = lost_by_moving(answered);
  if (lost == 0 && usual->name == answer.model.name) return {};
  Usage unmoved = usage;
  unmoved.cached += lost;
  unmoved.cache_write -= std::min(lost, usage.cache_write);
  unmoved.cache_write_long = std::min(usage.cache_write_long, unmoved.cache_write);
  const auto cost_at = [&](const Price& price, const Usage& tokens) {
    return cost_of(tokens, price.quote(tokens.input, {}, answered.time).rates);
  };
  return cost_at(*usual->price, unmoved) - cost_at(*answer.model.price, usage);
}

}  // namespace

Savings savings_of(const AnsweredTurn& answered) {
  const AttemptRecord& attempt = answered.answer.attempt;
  if (!attempt.rates) return {};
  const auto cost = [&](const Usage& usage) { return cost_of(usage, *attempt.rates); };

  Usage with_usual_lifetime = attempt.usage;
  if (answered.record.has_bought_long) with_usual_lifetime.cache_write_long = 0;
  Usage unwarmed = with_usual_lifetime;
  const Tokens kept = kept_warm(answered);
  unwarmed.cached -= kept;
  unwarmed.cache_write += kept;
  const Usage unmarked{.input = unwarmed.input, .output = unwarmed.output};
  return {.marks = answered.record.has_added_marks ? cost(unmarked) - cost(unwarmed) : Money(),
          .routing = saved_by_routing(answered),
          .warming = cost(unwarmed) - cost(with_usual_lifetime),
          .warming_cost = cost(attempt.usage) - cost(with_usual_lifetime)};
}

}  // namespace sluice::savings
