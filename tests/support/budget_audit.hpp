#pragma once

#include <gtest/gtest.h>

#include <filesystem>

namespace sluice::test {

// For the daemon that runs in `folder`, with no request in progress: nothing is reserved, and for each scope
// with a budget, what admission has counted equals what the ledger holds.
testing::AssertionResult budgets_match_ledger(const std::filesystem::path& folder);
// Only the first of those.
testing::AssertionResult nothing_is_reserved(const std::filesystem::path& folder);

}  // namespace sluice::test
