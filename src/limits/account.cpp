#include "account.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace sluice::limits {
namespace {

BlockingLimit describe_limit(const Account& account, GateKind kind, Tokens input) {
  const std::string& name = account.name;
  const Limits& limits = account.limits;
  if (kind == GateKind::budget || !account.has(kind)) {
    return {fmt::format("what is left of the budget of {} is reserved by requests in progress", name),
            "requests", account.in_flight};
  }
  if (kind == GateKind::slots) {
    return {fmt::format("{} has a concurrency of {}", name, *limits.concurrency), "requests",
            *limits.concurrency};
  }
  if (kind == GateKind::tokens) {
    return {fmt::format("{} has a tokens_per_minute of {}", name, *limits.tokens_per_minute), "tokens",
            *limits.tokens_per_minute, account.opens_at(kind, input)};
  }
  return {fmt::format("{} has a rate of {} in {}", name, limits.rate->count,
                      format_duration(limits.rate->period)),
          "requests", limits.rate->count, account.opens_at(kind, input)};
}

}  // namespace

Bucket::Shape request_shape(const Limits& limits) {
  return {*limits.rate, limits.burst.value_or(limits.rate->count)};
}

Bucket::Shape token_shape(const Limits& limits) {
  return {{*limits.tokens_per_minute, 1min}, *limits.tokens_per_minute};
}

std::optional<Overdraft> overdraft_of(const Claim& claim, const Scope& scope) {
  const bool overdraws =
      claim.on_overdraft && scope.allowance != nullptr && !scope.allowance->over_budget.empty();
  return overdraws ? std::optional(Overdraft{scope.allowance->over_budget_usd}) : std::nullopt;
}

void ClusterState::forget_past_periods(Day today) {
  std::erase_if(spends, [&](NodeSpend other) {
    if (other.spend.day < first_of_month(today)) other.spend.move_to(today);
    return other.spend.is_zero();
  });
}

bool Account::has_waiters() const {
  return std::ranges::any_of(gates, [](const Gate& gate) { return gate.queue != nullptr; });
}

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
  if (kind == GateKind::requests) return requests.ready_at(request_shape(limits), weight());
  if (kind == GateKind::tokens) return tokens.ready_at(token_shape(limits), input * weight());
  return kind == GateKind::slots && in_flight < *limits.concurrency ? TimePoint::min() : never;
}

bool Account::has_room_for_two(GateKind kind, Tokens input, TimePoint now) const {
  if (kind == GateKind::requests && limits.rate)
    return requests.level(request_shape(limits), now) >= 2 * weight();
  if (kind == GateKind::slots && limits.concurrency)
    return in_flight + (cluster ? cluster->others.slots : 0) + 2 <= *limits.concurrency;
  if (kind != GateKind::tokens || !limits.tokens_per_minute) return true;
  return tokens.level(token_shape(limits), now) >= 2 * input * weight();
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
  if (limits.rate) requests.take(request_shape(limits), count * weight(), now);
}

void Account::take_tokens(Tokens count, TimePoint now) {
  if (limits.tokens_per_minute) tokens.take(token_shape(limits), count * weight(), now);
}

void Account::reserve(const Charge& charge) {
  reserved = {reserved.money + charge.money, reserved.tokens + charge.tokens};
}

void Account::unreserve(const Charge& charge) {
  reserved = {std::max(Money(), reserved.money - charge.money), reserved.tokens - charge.tokens};
}

BucketDebts Account::cost_of(std::int64_t request_count, Tokens token_count) const {
  return {limits.rate ? request_shape(limits).time_to_earn(request_count) : Duration(),
          limits.tokens_per_minute ? token_shape(limits).time_to_earn(token_count) : Duration()};
}

RefillIntervals Account::intervals() const {
  const auto interval_of = [](const Rate& rate) {
    return static_cast<double>(rate.period.count()) / static_cast<double>(rate.count);
  };
  return {limits.rate ? interval_of(*limits.rate) : 0,
          limits.tokens_per_minute ? interval_of(token_shape(limits).rate) : 0};
}

Holding Account::holding() const {
  Holding own{in_flight, reserved};
  std::ranges::transform(gates, own.first_waiters.begin(),
                         [](const Gate& gate) { return gate.queue ? gate.queue->front().turn() : 0; });
  return own;
}

Spend Account::shared_spend() const {
  Spend shared = spend;
  if (!limits.weekly_usd) shared.this_week = shared.granted_this_week = Money();
  if (!limits.total_usd) shared.total = shared.granted_total = Money();
  return shared;
}

bool Account::counts_any_of(const Spend& used) const {
  const Money lasting = limits.total_usd ? used.total + used.granted_total : Money();
  return used.this_week + used.granted_this_week + used.this_month + used.granted_this_month + lasting !=
             Money() ||
         used.tokens_today > 0;
}

Spend Account::total_spend(Day today) const {
  Spend whole = spend;
  whole.move_to(today);
  if (!cluster) return whole;
  for (auto [node, other] : cluster->spends) {
    other.move_to(today);
    whole += other;
  }
  return whole;
}

Charge Account::total_reserved() const {
  if (!cluster) return reserved;
  return {reserved.money + cluster->others.reserved.money, reserved.tokens + cluster->others.reserved.tokens};
}

bool Account::is_idle(Moment now) {
  if (cluster) cluster->forget_past_periods(now.day);
  if (cluster && (cluster->is_changed || !cluster->spends.empty())) return false;
  spend.move_to(now.day);
  const bool has_spent = counts_any_of(spend) || spend.granted_total != Money();
  return claims == 0 && !has_spent && requests.is_full(now.time) && tokens.is_full(now.time);
}

std::vector<Gauge> Account::gauges(TimePoint now) const {
  std::vector<Gauge> all;
  const auto add_bucket = [&](std::string_view limit, const Bucket& bucket, const Bucket::Shape& shape) {
    all.push_back({name, limit, shape.capacity, bucket.level(shape, now)});
  };
  if (limits.rate) add_bucket("rate", requests, request_shape(limits));
  if (limits.tokens_per_minute) add_bucket("tokens_per_minute", tokens, token_shape(limits));
  const std::int64_t taken = in_flight + (cluster ? cluster->others.slots : 0);
  if (const auto slots = limits.concurrency) all.push_back({name, "concurrency", *slots, *slots - taken});
  return all;
}

BlockingLimit Account::describe(GateKind kind, Tokens input) const {
  BlockingLimit blocking_limit = describe_limit(*this, kind, input);
  if (cluster && cluster->cluster_admission.refuses_all()) {
    blocking_limit.description = "Redis is away, and cluster.redis.on_failure is refuse";
  } else if (weight() > 1) {
    if (kind == GateKind::budget) blocking_limit.description = "the budget of " + name + " is running low";
    blocking_limit.description += fmt::format(", and while Redis is away this node has 1/{} of it", weight());
  }
  return blocking_limit;
}

}  // namespace sluice::limits
