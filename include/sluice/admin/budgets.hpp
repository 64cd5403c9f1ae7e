#pragma once

#include <span>

#include "sluice/limits/admission.hpp"

namespace sluice::admin {

// One budget as it stands. Amounts are in its balance's unit.
struct Budget {
  std::string scope;
  limits::Balance balance;
  std::int64_t reserved = 0;
  WallTime renews;
  std::optional<WallTime> runs_out;  // at its period's pace so far, if that is before it renews

  std::int64_t left() const { return std::max<std::int64_t>(0, balance.left() - reserved); }
};

// Those that the config gives these scopes.
std::vector<Budget> budgets_of(const config::Config& config, std::span<const limits::AccountTotals> tabs,
                               WallTime now);

// How much of a period counts as gone, for a pace. Its first minutes would predict anything.
Duration elapsed_for_pace(WallTime start, WallTime end, WallTime now);

}  // namespace sluice::admin
