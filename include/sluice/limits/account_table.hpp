#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sluice/limits/claim.hpp"
#include "sluice/limits/moment.hpp"

namespace sluice::limits {

// How much of a bucket, or how many slots, a scope has left.
struct Gauge {
  std::string scope;
  std::string_view limit;  // "rate", "tokens_per_minute" or "concurrency"
  std::int64_t size = 0;
  std::int64_t left = 0;
};

// The worst case of the latest request that one of a scope's budgets had too little left for.
struct UnmetNeed {
  Charge worst_case;
  Day day;
};

// What a scope has spent, and what requests in progress may yet spend.
struct AccountTotals {
  std::string scope;
  Spend spend;
  Charge reserved;
  std::optional<UnmetNeed> unmet_need;
};

class ClusterAdmission;

// The accounts of all scopes, by name. An account is created on first use, and deleted once it is idle.
class AccountTable {
 public:
  // Past this many accounts, new workspaces share one account, and so do new users and new teams.
  static constexpr std::size_t most_accounts = 100'000;

  AccountTable();
  AccountTable(const AccountTable&) = delete;
  AccountTable& operator=(const AccountTable&) = delete;
  ~AccountTable();

  // Gives every account, present and future, its ClusterState.
  void join_cluster(const ClusterAdmission& cluster);
  // Applies this config's limits to every account, and creates those that it names.
  void configure(const config::Config& config, std::uint64_t generation, TimePoint now);

  // These outlast a reload.
  void set_issued_limits(IssuedLimits issued, TimePoint now);

  // Raises each account's `claims`, which keeps it from being deleted. The caller lowers it again.
  std::vector<AccountRef> open(const std::vector<Scope>& scopes, std::uint64_t generation, Moment now);
  Account* find(const std::string& name) const;
  Account& find_or_add(const std::string& name);
  // For an account that another node uses. Null if the table is full.
  Account* find_or_add_for_peer(const std::string& name, Moment now);

  auto begin() const { return accounts_.begin(); }
  auto end() const { return accounts_.end(); }

  std::map<std::string, Charge> reservations() const;
  std::vector<Balance> balances_of(const std::string& scope, Day today) const;
  std::vector<std::pair<std::string, Balance>> all_balances(Day today) const;
  AccountTotals totals_of(const std::string& scope, Day today) const;
  std::vector<AccountTotals> active_totals(Day today) const;
  std::vector<Gauge> gauges_of(const Scope& scope, TimePoint now) const;

 private:
  static constexpr std::size_t first_sweep_size = 1024;

  void sweep(Moment now);

  std::unordered_map<std::string, std::unique_ptr<Account>> accounts_;
  std::size_t sweep_at_size_ = first_sweep_size;
  TimePoint last_sweep_;

  const ClusterAdmission* cluster_ = nullptr;
  // From the newest config, for accounts that only other nodes have used.
  std::map<std::string, Limits> configured_;
  IssuedLimits issued_;
  std::uint64_t generation_ = 0;
};

}  // namespace sluice::limits
