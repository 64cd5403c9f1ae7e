#include "receipts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "sluice/core/text.hpp"

namespace sluice::store {

Receipt Receipt::of(const RequestRecord& request) {
  return {to_integer(request.arrived), to_integer(stable_hash(request.id))};
}

std::set<Receipt> claim(Database& shared, std::span<const Receipt> receipts) {
  std::vector<std::int64_t> times;
  std::vector<std::int64_t> hashes;
  for (const Receipt& receipt : receipts) {
    times.push_back(receipt.time);
    hashes.push_back(receipt.hash);
  }
  const std::string time_array = fmt::format("{{{}}}", fmt::join(times, ","));
  const std::string hash_array = fmt::format("{{{}}}", fmt::join(hashes, ","));
  Statement insert(shared, R"(
    INSERT INTO receipts SELECT * FROM unnest(?::bigint[], ?::bigint[]) ON CONFLICT DO NOTHING RETURNING *)");
  insert.bind(time_array, hash_array);
  std::set<Receipt> claimed;
  for (Receipt receipt; insert.next();) {
    insert.read(receipt.time, receipt.hash);
    claimed.insert(receipt);
  }
  return claimed;
}

bool is_claimed(Database& shared, Receipt receipt) {
  return value_of<bool>(shared, "SELECT EXISTS (SELECT FROM receipts WHERE time = ? AND hash = ?)",
                        receipt.time, receipt.hash);
}

}  // namespace sluice::store
