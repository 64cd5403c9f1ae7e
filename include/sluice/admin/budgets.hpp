#pragma once

#include <span>

#include "sluice/limits/admission.hpp"

namespace sluice::admin {

// The current state of one budget. Amounts are in its balance's unit.
struct Budget {
  std::string scope;
  limits::Balance balance;
  std::int64_t reserved = 0;
  std::optional<WallTime> renews;
  std::optional<WallTime> runs_out;    // at the current spending rate; unset if it renews first
  std::optional<std::int64_t> needed;  // by the last request that did not fit, if it still would not

  std::int64_t left() const { return std::max<std::int64_t>(0, balance.left() - reserved); }
};

// The budgets that the config and the issued keys set for these scopes.
std::vector<Budget> budgets_of(const config::Config& config, const limits::IssuedLimits& issued,
                               std::span<const limits::AccountTotals> accounts, WallTime now);

// Those that are listed even while they are unused. One such as "user:*" stands for each new name.
std::vector<std::string> listed_scopes(const config::Config& config, const limits::IssuedLimits& issued);

// The elapsed part of a period, for a spending rate. It has a minimum, since a rate over a few minutes is
// noise.
Duration elapsed_for_pace(WallTime start, WallTime end, WallTime now);

}  // namespace sluice::admin
