#include "sluice/savings/attribution.hpp"

#include <algorithm>

#include "sluice/core/text.hpp"
#include "sluice/dialect/warming.hpp"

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

// The tokens as the usual model would have billed them, had the conversation been there all along.
Usage usage_if_unrouted(const AnsweredTurn& answered, const config::Model& usual, Usage usage) {
  const routing::Turn::Answer& answer = answered.answer;
  const ConversationState* const last = answered.turn.earlier();
  Tokens cacheable = routing::cacheable_after(answer.attempt);
  const bool would_cache =
      (last != nullptr && last->has_cached) ||
      (answered.turn.is_worth_caching() &&
       dialect::adds_cache_marks(answered.turn.endpoint(), usual, answer.plan.policy->cache_marks));
  if (cacheable == 0 && would_cache && usage.input >= routing::shortest_cached) cacheable = usage.input;

  Tokens hit = answered.would_prefix_be_in_use && answered.record.prefix_tokens >= routing::shortest_cached
                   ? answered.record.prefix_tokens
                   : 0;
  // A fallback or the caller's own change of model would have lost the cache there too.
  const std::optional<ConversationState>& state = answered.turn.state();
  const bool was_routed =
      last != nullptr && last->model == last->first_model && (!state || state->asked == last->asked);
  if (was_routed && answered.turn.continues() && answer.sent < last->cache.sent + usual.quirks.cache_lifetime)
    hit = last->cacheable > 0 ? last->cacheable : last->input;

  usage.cached = std::max(usage.cached, std::min(hit, cacheable));
  usage.cache_write = std::max<Tokens>(0, cacheable - usage.cached);
  usage.cache_write_long = std::min(usage.cache_write_long, usage.cache_write);
  return usage;
}

// A fallback is an outage's doing, and a model with no price cannot be compared.
Money saved_by_routing(const AnsweredTurn& answered, const Usage& usage) {
  const routing::Turn::Answer& answer = answered.answer;
  const config::ModelPtr& usual = answer.plan.usual_model;
  if (!usual || !usual->price || !answer.model.price || answer.model.name != answer.plan.chain.front()->name)
    return {};
  const ConversationState* const last = answered.turn.earlier();
  const bool was_routed_away = last != nullptr && last->first_model != stable_hash(usual->name);
  if (usual->name == answer.model.name && !was_routed_away) return {};

  const auto cost_at = [&](const Price& price, const Usage& tokens) {
    return cost_of(tokens, price.quote(tokens.input, {}, answered.time).rates);
  };
  return cost_at(*usual->price, usage_if_unrouted(answered, *usual, usage)) -
         cost_at(*answer.model.price, usage);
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
          .routing = saved_by_routing(answered, unwarmed),
          .warming = cost(unwarmed) - cost(with_usual_lifetime),
          .warming_cost = cost(attempt.usage) - cost(with_usual_lifetime)};
}

}  // namespace sluice::savings
