#pragma once

#include "sluice/routing/turn.hpp"

// What each of Sluice's decisions saved on one answer. The causes add up without counting a token twice:
// routing is measured first, then warming, then the marks.

namespace sluice::savings {

struct AnsweredTurn {
  const routing::Turn& turn;
  const routing::Turn::Answer& answer;
  const TurnRecord& record;
  bool is_prefix_in_use = false;  // other conversations have kept its tools and system prompt in the cache
  WallTime time;
};

Savings savings_of(const AnsweredTurn& answered);

}  // namespace sluice::savings
