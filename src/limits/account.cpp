#include "account.hpp"

#include <fmt/format.h>

namespace sluice::limits {
namespace {

Bucket::Shape request_shape(const Limits& limits) {
  return {*limits.rate, limits.burst.value_or(limits.rate->count)};
}

Bucket::Shape token_shape(const Limits& limits) {
  return {{*limits.tokens_per_minute, 1min}, *limits.tokens_per_minute};
}

}  // namespace

bool Account::has(GateKind kind) const {
  switch (kind) {
    case GateKind::slots: return limits.concurrency.has_value();
    case GateKind::requests: return limits.rate.has_value();
    case GateKind::tokens: return limits.tokens_per_minute.has_value();
    case GateKind::budget: break;
  }
  return limits.has_budget();
}

TimePoint Account::opens_at(GateKind kind, Tokens input) const {
  if (!has(kind)) return TimePoint::min();
  if (kind == GateKind::requests) return requests.ready_at(request_shape(limits), 1);
  if (kind == GateKind::tokens) return tokens.ready_at(token_shape(limits), input);
  return kind == GateKind::slots && in_flight < *limits.concurrency ? TimePoint::min() : never;
}

void Account::set_limits(const Limits& next, std::uint64_t next_generation, TimePoint now) {
  if (generation >= next_generation) return;
  if (limits.rate && next.rate) requests.reshape(request_shape(limits), request_shape(next), now);
  if (limits.tokens_per_minute && next.tokens_per_minute)
    tokens.reshape(token_shape(limits), token_shape(next), now);
  if (!next.rate) requests = {};
  if (!next.tokens_per_minute) tokens = {};
  limits = next;
  generation = next_generation;
}

void Account::take_request(std::int64_t count, TimePoint now) {
  if (limits.rate) requests.take(request_shape(limits), count, now);
}

void Account::take_tokens(Tokens count, TimePoint now) {
  if (limits.tokens_per_minute) tokens.take(token_shape(limits), count, now);
}

void Account::reserve(const Charge& charge) {
  reserved = {reserved.money + charge.money, reserved.tokens + charge.tokens};
}

void Account::unreserve(const Charge& charge) {
  reserved = {std::max(Money(), reserved.money - charge.money), reserved.tokens - charge.tokens};
}

bool Account::is_blank(Moment now) {
  spend.move_to(now.day);
  const bool has_spent =
      spend.this_month != Money() || spend.tokens_today > 0 || spend.granted_this_month != Money();
  return claims == 0 && !has_spent && requests.is_full(now.time) && tokens.is_full(now.time);
}

std::vector<Gauge> Account::gauges(TimePoint now) const {
  std::vector<Gauge> all;
  const auto add_bucket = [&](std::string_view limit, const Bucket& bucket, const Bucket::Shape& shape) {
    all.push_back({name, limit, shape.capacity, bucket.level(shape, now)});
  };
  if (limits.rate) add_bucket("rate", requests, request_shape(limits));
  if (limits.tokens_per_minute) add_bucket("tokens_per_minute", tokens, token_shape(limits));
  if (const auto slots = limits.concurrency) all.push_back({name, "concurrency", *slots, *slots - in_flight});
  return all;
}

Obstacle Account::describe(GateKind kind, Tokens input) const {
  if (kind == GateKind::budget || !has(kind)) {
    return {fmt::format("what is left of the budget of {} is reserved by requests in progress", name),
            "requests", in_flight};
  }
  if (kind == GateKind::slots) {
    return {fmt::format("{} has a concurrency of {}", name, *limits.concurrency), "requests",
            *limits.concurrency};
  }
  if (kind == GateKind::tokens) {
    return {fmt::format("{} has a tokens_per_minute of {}", name, *limits.tokens_per_minute), "tokens",
            *limits.tokens_per_minute, opens_at(kind, input)};
  }
  return {fmt::format("{} has a rate of {} in {}", name, limits.rate->count,
                      format_duration(limits.rate->period)),
          "requests", limits.rate->count, opens_at(kind, input)};
}

}  // namespace sluice::limits
