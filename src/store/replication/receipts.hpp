#pragma once

#include <compare>
#include <cstdint>
#include <set>
#include <span>

#include "../sql/sql.hpp"

namespace sluice::store {

// Identifies a shipped row, or a day's totals, by its content, so that every copy of a ledger gives the same
// receipt.
struct Receipt {
  std::int64_t time = 0;  // first, so that new receipts are adjacent in the index
  std::int64_t hash = 0;

  static Receipt of(const RequestRecord& request);
  auto operator<=>(const Receipt&) const = default;
};

// Inserts the receipts, and returns those that the cluster did not have. Call it in the transaction that
// ships their rows.
std::set<Receipt> claim(Database& shared, std::span<const Receipt> receipts);
bool is_claimed(Database& shared, Receipt receipt);

}  // namespace sluice::store
