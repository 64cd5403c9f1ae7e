#include "sluice/limits/account_table.hpp"

#include <algorithm>

#include "account.hpp"

namespace sluice::limits {

AccountTable::AccountTable() = default;

AccountTable::~AccountTable() = default;

void AccountTable::join_cluster(const ClusterAdmission& cluster) {
  cluster_ = &cluster;
  for (const auto& [name, account] : accounts_) account->cluster = std::make_unique<ClusterState>(cluster);
}

void AccountTable::configure(const config::Config& config, std::uint64_t generation, TimePoint now) {
  for (const std::string& scope : named_scopes(config)) find_or_add(scope);
  configured_ = configured_limits(config);
  generation_ = generation;
  for (const auto& [name, account] : accounts_) {
    const Limits* limits = limits_named(config, issued_, name);
    account->set_limits(limits == nullptr ? Limits{} : *limits, generation, now);
  }
}

void AccountTable::set_issued_limits(IssuedLimits issued, TimePoint now) {
  const auto replace = [&](const std::string& scope, const Limits& limits) {
    Account& account = find_or_add(scope);
    account.generation.reset();
    account.set_limits(limits, generation_, now);
  };
  for (const auto& entry : issued_) {
    if (!issued.contains(entry.first) && !configured_.contains(entry.first)) replace(entry.first, {});
  }
  for (const auto& [scope, limits] : issued) replace(scope, limits);
  issued_ = std::move(issued);
}

std::vector<AccountRef> AccountTable::open(const std::vector<Scope>& scopes, std::uint64_t generation,
                                           Moment now) {
  std::vector<AccountRef> refs;
  refs.reserve(scopes.size());
  for (const Scope& scope : scopes) {
    if (accounts_.size() >= sweep_at_size_) sweep(now);
    const bool no_room =
        accounts_.size() >= most_accounts && is_open_scope(scope.name) && !accounts_.contains(scope.name);
    Account& account = no_room ? find_or_add(scope.name.substr(0, scope.name.find(':')) + ":(others)")
                               : find_or_add(scope.name);
    account.set_limits(*scope.limits, generation, now.time);
    ++account.claims;
    refs.push_back({&scope, &account});
  }
  return refs;
}

Account* AccountTable::find(const std::string& name) const {
  const auto found = accounts_.find(name);
  return found == accounts_.end() ? nullptr : found->second.get();
}

Account& AccountTable::find_or_add(const std::string& name) {
  auto& account = accounts_[name];
  if (account) return *account;
  account = std::make_unique<Account>(name);
  if (cluster_ != nullptr) account->cluster = std::make_unique<ClusterState>(*cluster_);
  return *account;
}

Account* AccountTable::find_or_add_for_peer(const std::string& name, Moment now) {
  if (Account* const known = find(name)) return known;
  if (accounts_.size() >= sweep_at_size_) sweep(now);
  if (accounts_.size() >= most_accounts) return nullptr;
  Account& account = find_or_add(name);
  if (const auto issued = issued_.find(name); issued != issued_.end()) {
    account.set_limits(issued->second, generation_, now.time);
  } else if (const auto found = configured_.find(name); found != configured_.end()) {
    account.set_limits(found->second, generation_, now.time);
  } else if (const auto each = configured_.find(name.substr(0, name.find(':')) + ":*");
             each != configured_.end()) {
    account.set_limits(each->second, generation_, now.time);
  }
  return &account;
}

// Runs each time the map doubles, and at most once a second when it is full, so the cost per request is
// constant.
void AccountTable::sweep(Moment now) {
  if (sweep_at_size_ == most_accounts && now.time < last_sweep_ + 1s) return;
  last_sweep_ = now.time;
  std::erase_if(accounts_, [&](const auto& entry) { return entry.second->is_idle(now); });
  sweep_at_size_ = std::clamp(accounts_.size() * 2, first_sweep_size, most_accounts);
}

std::map<std::string, Charge> AccountTable::reservations() const {
  std::map<std::string, Charge> open;
  for (const auto& [name, account] : accounts_) {
    const Charge reserved = account->total_reserved();
    if (account->limits.has_budget() && reserved.tokens > 0) open[name] = reserved;
  }
  return open;
}

std::vector<Balance> AccountTable::balances_of(const std::string& scope, Day today) const {
  const auto found = accounts_.find(scope);
  if (found == accounts_.end()) return {};
  return balances(found->second->limits, found->second->total_spend(today), std::nullopt);
}

std::vector<std::pair<std::string, Balance>> AccountTable::all_balances(Day today) const {
  std::vector<std::pair<std::string, Balance>> all;
  for (const auto& entry : accounts_) {
    for (const Balance& balance : balances_of(entry.first, today)) all.emplace_back(entry.first, balance);
  }
  return all;
}

AccountTotals AccountTable::totals_of(const std::string& scope, Day today) const {
  const auto found = accounts_.find(scope);
  if (found == accounts_.end()) return {scope};
  return {scope, found->second->total_spend(today), found->second->total_reserved(),
          found->second->unmet_need};
}

std::vector<AccountTotals> AccountTable::active_totals(Day today) const {
  std::vector<AccountTotals> totals;
  for (const auto& [name, account] : accounts_) {
    const Spend spend = account->total_spend(today);
    const Charge reserved = account->total_reserved();
    if (account->counts_any_of(spend) || reserved.tokens > 0 || account->unmet_need)
      totals.push_back({name, spend, reserved, account->unmet_need});
  }
  return totals;
}

std::vector<Gauge> AccountTable::gauges_of(const Scope& scope, TimePoint now) const {
  if (const auto found = accounts_.find(scope.name); found != accounts_.end())
    return found->second->gauges(now);
  Account unused(scope.name);
  unused.limits = *scope.limits;
  return unused.gauges(now);
}

}  // namespace sluice::limits
