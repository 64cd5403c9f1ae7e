#include "sluice/core/record.hpp"

namespace sluice {

RequestRole RequestRecord::role() const {
  if (is_refresh()) return RequestRole::refresh;
  if (caller.task == "summary" || caller.task == "auxiliary") return RequestRole::side;
  if (caller.task == "compaction") return RequestRole::compaction;
  return caller.is_subagent() ? RequestRole::subagent : RequestRole::turn;
}

const AttemptRecord& RequestRecord::last_attempt() const {
  static const AttemptRecord none;
  return attempts.empty() ? none : attempts.back();
}

std::optional<Money> RequestRecord::cost() const {
  Money sum;
  bool any_unpriced = false;
  for (const AttemptRecord& attempt : attempts) {
    sum += attempt.cost.value_or(Money());
    any_unpriced |= !attempt.cost && attempt.usage.total() > 0;
  }
  return any_unpriced && sum == Money() ? std::nullopt : std::optional(sum);
}

Money RequestRecord::lost_cost() const {
  return priced_cost() - (answer() == nullptr ? Money() : attempts.back().cost.value_or(Money()));
}

}  // namespace sluice
