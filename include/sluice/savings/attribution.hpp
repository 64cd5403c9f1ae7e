#pragma once

#include "sluice/routing/turn.hpp"

// What each of Sluice's decisions saved on one answer. The causes add up without counting a token twice:
// warming is taken off first, and routing and the marks are measured without it.

namespace sluice::savings {

struct AnsweredTurn {
  const routing::Turn& turn;
  const routing::Turn::Answer& answer;
  const TurnRecord& record;
  // Whether other turns have kept its tools and system prompt in the cache, and whether they would have at
  // the usual model.
  bool is_prefix_in_use = false;
  bool would_prefix_be_in_use = false;
  WallTime time;
};

Savings savings_of(const AnsweredTurn& answered);

}  // namespace sluice::savings
