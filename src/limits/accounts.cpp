#include <algorithm>

#include "account.hpp"

namespace sluice::limits {

std::vector<Claim::Use> Admission::open_accounts(const std::vector<Scope>& scopes, std::uint64_t generation,
                                                 Moment now) {
  std::vector<Claim::Use> uses;
  uses.reserve(scopes.size());
  for (const Scope& scope : scopes) {
    if (accounts_.size() >= sweep_at_size_) sweep(now);
    const bool from_a_caller = scope.name.starts_with("workspace:") || scope.name.starts_with("user:");
    const bool no_room =
        from_a_caller && accounts_.size() >= most_accounts && !accounts_.contains(scope.name);
    Account& account = no_room ? account_named(scope.name.substr(0, scope.name.find(':')) + ":(others)")
                               : account_named(scope.name);
    account.set_limits(*scope.limits, generation, now.time);
    ++account.claims;
    uses.push_back({&scope, &account});
  }
  return uses;
}

Account& Admission::account_named(const std::string& name) {
  auto& account = accounts_[name];
  if (account) return *account;
  account = std::make_unique<Account>(name);
  if (cluster_admission_ != nullptr) account->shared = std::make_unique<SharedPart>(*cluster_admission_);
  return *account;
}

Account* Admission::account_heard_of(const std::string& name, Moment now) {
  if (const auto found = accounts_.find(name); found != accounts_.end()) return found->second.get();
  if (accounts_.size() >= sweep_at_size_) sweep(now);
  if (accounts_.size() >= most_accounts) return nullptr;
  Account& account = account_named(name);
  if (const auto found = configured_.find(name); found != configured_.end()) {
    account.set_limits(found->second, generation_, now.time);
  } else if (const auto each = configured_.find(name.substr(0, name.find(':')) + ":*");
             each != configured_.end()) {
    account.set_limits(each->second, generation_, now.time);
  }
  return &account;
}

// Each time the map doubles, and at its bound at most once a second: a constant cost per request.
void Admission::sweep(Moment now) {
  if (sweep_at_size_ == most_accounts && now.time < last_sweep_ + 1s) return;
  last_sweep_ = now.time;
  std::erase_if(accounts_, [&](const auto& entry) { return entry.second->is_blank(now); });
  sweep_at_size_ = std::clamp(accounts_.size() * 2, fewest_swept, most_accounts);
}

void Admission::restore(const std::string& scope, const Spend& spend) {
  account_named(scope).spend = spend;
}

void Admission::reconfigure(const config::Config& config, std::uint64_t generation, Moment now) {
  for (const std::string& scope : named_scopes(config)) account_named(scope);
  configured_ = configured_limits(config);
  generation_ = generation;
  for (const auto& [name, account] : accounts_) {
    const Limits* limits = limits_named(config, name);
    account->set_limits(limits == nullptr ? Limits{} : *limits, generation, now.time);
    for (Gate& gate : account->gates) mark_dirty(gate);
  }
  serve_queues(now);
}

void Admission::recount(const std::string& scope, Spend spend, Moment now) {
  Spend& kept = account_named(scope).spend;
  kept.move_to(now.day);
  spend.move_to(now.day);
  spend.granted_today = kept.granted_today;
  spend.granted_this_month = kept.granted_this_month;
  kept = spend;
}

void Admission::charge(const std::string& scope, const Charge& used, Moment now) {
  Account& account = account_named(scope);
  account.spend.move_to(now.day);
  account.spend.add(used);
  mark_dirty(account.gate(GateKind::budget));
  serve_queues(now);
}

void Admission::set_granted(const std::string& scope, Money today, Money this_month, Moment now) {
  Account& account = account_named(scope);
  account.spend.move_to(now.day);
  account.spend.granted_today = today;
  account.spend.granted_this_month = this_month;
  mark_dirty(account.gate(GateKind::budget));
  serve_queues(now);
}

std::map<std::string, Charge> Admission::reservations() const {
  std::map<std::string, Charge> open;
  for (const auto& [name, account] : accounts_) {
    const Charge reserved = account->whole_reserved();
    if (account->limits.has_budget() && reserved.tokens > 0) open[name] = reserved;
  }
  return open;
}

std::vector<Balance> Admission::balances_of(const std::string& scope, Day today) {
  const auto found = accounts_.find(scope);
  if (found == accounts_.end()) return {};
  return balances(found->second->limits, found->second->whole_spend(today), std::nullopt);
}

std::vector<std::pair<std::string, Balance>> Admission::all_balances(Day today) {
  std::vector<std::pair<std::string, Balance>> all;
  for (const auto& entry : accounts_) {
    for (const Balance& balance : balances_of(entry.first, today)) all.emplace_back(entry.first, balance);
  }
  return all;
}

AccountTotals Admission::totals_of(const std::string& scope, Day today) const {
  const auto found = accounts_.find(scope);
  if (found == accounts_.end()) return {scope};
  return {scope, found->second->whole_spend(today), found->second->whole_reserved()};
}

std::vector<AccountTotals> Admission::active_totals(Day today) const {
  std::vector<AccountTotals> tabs;
  for (const auto& [name, account] : accounts_) {
    const Spend spend = account->whole_spend(today);
    const Charge reserved = account->whole_reserved();
    if (spend.this_month + spend.granted_this_month != Money() || spend.tokens_today + reserved.tokens > 0)
      tabs.push_back({name, spend, reserved});
  }
  return tabs;
}

std::vector<Gauge> Admission::gauges_of(const Scope& scope, TimePoint now) const {
  if (const auto found = accounts_.find(scope.name); found != accounts_.end())
    return found->second->gauges(now);
  Account unused(scope.name);
  unused.limits = *scope.limits;
  return unused.gauges(now);
}

}  // namespace sluice::limits
