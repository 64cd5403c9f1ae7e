#pragma once

#include <compare>
#include <cstdint>
#include <set>
#include <span>

#include "../sql/sql.hpp"

namespace sluice::store {

// Names what is shipped by its content, so that it is the same from any copy of a ledger.
struct Receipt {
  std::int64_t time = 0;  // first, so that new ones lie together in the index
  std::int64_t hash = 0;

  static Receipt of(const RequestRecord& request);
  auto operator<=>(const Receipt&) const = default;
};

// Within the transaction that ships what they stand for. Returns those that the cluster did not have.
std::set<Receipt> claim(Database& shared, std::span<const Receipt> receipts);
bool is_claimed(Database& shared, Receipt receipt);

}  // namespace sluice::store
