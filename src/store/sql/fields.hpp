#pragma once

#include <array>
#include <chrono>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "sluice/core/record.hpp"

// The stored fields of a record, in the one order that the journal and the tables share. A change here
// needs a migration and new frame kinds.
namespace sluice::store {

// All but the attempts. The id is first, so that it can be read alone.
void visit_request(auto& request, auto&& visit) {
  auto& caller = request.caller;
  visit(request.id, request.arrived, request.day, caller.key, caller.user, caller.workspace,
        caller.workspace_inferred, caller.persona, caller.task, caller.agent, request.dialect,
        request.asked_model, request.route, request.streamed, request.status, request.outcome, request.finish,
        request.waited, request.first_output, request.took);
}

void visit_attempt(auto& attempt, auto&& visit) {
  auto& usage = attempt.usage;
  visit(attempt.day, attempt.model, attempt.provider, attempt.outcome, attempt.waited, attempt.took,
        usage.input, usage.cached, usage.cache_write, usage.cache_write_long, usage.output, usage.reasoning,
        attempt.estimated, attempt.rates, attempt.cost);
}

// The fields that version 2 added. They come last, so that a record of version 1 is a prefix of one of
// version 2.
void visit_request_additions(auto& request, auto&& visit) {
  auto& demand = request.demand;
  auto& miss = request.cache_miss;
  visit(demand.operation, demand.estimated_input, demand.output_cap, demand.answers, demand.failover_chain,
        demand.provider_route, demand.low_priority, miss.cause, miss.tokens, miss.cost, request.loop_repeats);
}

void visit_attempt_additions(auto& attempt, auto&& visit) {
  visit(attempt.started, attempt.hedge);
}

// The fields that version 4 added, after all of those.
void visit_request_protection(auto& request, auto&& visit) {
  auto& protection = request.protection;
  visit(request.caller.team, request.caller.repository, protection.restrictions, protection.secrets,
        protection.marks);
}

void visit_savings(auto& saved, auto&& visit) {
  visit(saved.marks, saved.routing, saved.warming, saved.warming_cost);
}

// They share one integer, the first in its lowest bit, since every column slows each row that is written or
// read.
inline constexpr std::array turn_flags{&TurnRecord::continues,        &TurnRecord::is_side,
                                       &TurnRecord::in_tool_loop,     &TurnRecord::has_reasoning,
                                       &TurnRecord::may_be_kept_warm, &TurnRecord::refuses_refresh,
                                       &TurnRecord::has_added_marks,  &TurnRecord::has_bought_long};

template <class Turn>
void visit_turn_flags(Turn& turn, auto&& visit) {
  std::int64_t bits = 0;
  for (std::size_t i = 0; i < turn_flags.size(); ++i)
    bits |= turn.*turn_flags.at(i) ? std::int64_t{1} << i : 0;
  visit(bits);
  if constexpr (!std::is_const_v<Turn>) {
    for (std::size_t i = 0; i < turn_flags.size(); ++i) turn.*turn_flags.at(i) = (bits >> i & 1) != 0;
  }
}

// The fields that version 5 added.
void visit_request_turn(auto& request, auto&& visit) {
  auto& turn = request.turn;
  visit(request.caller.parent, request.cache_miss.after_pause, turn.stage, turn.thread, turn.prefix,
        turn.prefix_tokens, turn.blocks);
  visit_turn_flags(turn, visit);
  visit_savings(request.saved, visit);
}

// The fields that version 6 added.
void visit_request_reasons(auto& request, auto&& visit) {
  auto& reasons = request.reasons;
  auto& context = request.context;
  visit(reasons.chain, reasons.passed_over, reasons.waited_for, reasons.refusal, reasons.retry_after);
  for (auto& size : context.sizes) visit(size);
  visit(context.has_unseen, context.called, context.offered);
}

void visit_attempt_error(auto& attempt, auto&& visit) {
  visit(attempt.error);
}

inline constexpr int rate_count = 5;

void visit_rates(auto& rates, auto&& visit) {
  visit(rates.input, rates.cached_input, rates.cache_write, rates.cache_write_long, rates.output);
}

// Whatever is not text is stored as an integer: nano-dollars, nanoseconds, or days since 1970.
template <class T>
concept Scalar = std::integral<T> || std::same_as<T, Money> || std::same_as<T, Duration> ||
                 std::same_as<T, WallTime> || std::same_as<T, Day>;

template <Scalar T>
std::int64_t to_integer(T value) {
  if constexpr (std::same_as<T, Money>) {
    return value.nanos();
  } else if constexpr (std::same_as<T, Duration>) {
    return value.count();
  } else if constexpr (std::same_as<T, WallTime>) {
    return Duration(value.time_since_epoch()).count();
  } else if constexpr (std::same_as<T, Day>) {
    return value.time_since_epoch().count();
  } else {
    return static_cast<std::int64_t>(value);
  }
}

template <Scalar T>
T from_integer(std::int64_t number) {
  if constexpr (std::same_as<T, Money>) {
    return Money::from_nanos(number);
  } else if constexpr (std::same_as<T, WallTime>) {
    return WallTime(std::chrono::duration_cast<WallTime::duration>(Duration(number)));
  } else if constexpr (std::same_as<T, Day>) {
    return Day(std::chrono::days(number));
  } else {
    return static_cast<T>(number);
  }
}

}  // namespace sluice::store
