#include <algorithm>

#include "account.hpp"
#include "sluice/limits/cluster_admission.hpp"

// What a node tells the cluster of its accounts, and what it makes of the answers.
namespace sluice::limits {
namespace {

// Within a day a node's totals only grow, so the higher figure is the later one.
void keep_later(Spend& kept, Spend heard) {
  kept.move_to(heard.day);
  heard.move_to(kept.day);
  kept = {kept.day,
          std::max(kept.today, heard.today),
          std::max(kept.this_month, heard.this_month),
          std::max(kept.tokens_today, heard.tokens_today),
          std::max(kept.granted_today, heard.granted_today),
          std::max(kept.granted_this_month, heard.granted_this_month)};
}

Spend without_grants(Spend spend) {
  spend.granted_today = spend.granted_this_month = Money();
  return spend;
}

}  // namespace

void ClusterAdmission::touch(Account& account) {
  if (!is_linked_ || std::exchange(account.shared->is_touched, true)) return;
  touched_.push_back(&account);
  has_fresh_news_ = true;
}

void ClusterAdmission::restate(Account& account) {
  if (!is_linked_ || std::exchange(account.shared->needs_restating, true)) return;
  ++unrestated_;
  touch(account);
}

void ClusterAdmission::reread(const std::string& scope) {
  const auto found = admission_.accounts_.find(scope);
  if (found == admission_.accounts_.end()) return;
  found->second->shared->stated.reset();
  touch(*found->second);
}

void ClusterAdmission::reread_held_elsewhere() {
  for (const auto& [name, account] : admission_.accounts_) {
    if (account->shared->others != Holding{}) reread(name);
  }
}

void ClusterAdmission::on_connected() {
  is_linked_ = true;
  for (const auto& [name, account] : admission_.accounts_) restate(*account);
  // Joining voids what this node held before, so what it holds now goes first.
  std::ranges::partition(touched_, [](const Account* account) { return account->claims > 0; });
}

std::vector<Proposal> ClusterAdmission::take_proposals() {
  for (const Proposal& proposal : unsent_) {
    for (const Proposal::Part& part : proposal.parts) {
      Account& account = admission_.account_named(part.report.scope);
      account.shared->stated = {part.report.holding, part.report.spend};
      touch(account);
    }
  }
  has_fresh_news_ = false;
  return std::exchange(unsent_, {});
}

std::vector<AccountReport> ClusterAdmission::take_reports(std::size_t most, Moment now) {
  std::vector<AccountReport> reports;
  for (; !touched_.empty() && reports.size() < most; touched_.pop_front()) {
    if (auto report = report_of(*touched_.front(), now)) reports.push_back(std::move(*report));
  }
  return reports;
}

// None if the cluster has it all already.
std::optional<AccountReport> ClusterAdmission::report_of(Account& account, Moment now) {
  SharedPart& shared = *account.shared;
  shared.is_touched = false;
  account.spend.move_to(now.day);
  const std::pair part(account.holding(), account.spend);
  const bool is_restated = std::exchange(shared.needs_restating, false);
  if (!is_restated && shared.stated == part && shared.drawn == BucketDebts{}) return std::nullopt;

  shared.stated = part;
  AccountReport report{account.name, part.first, part.second, account.intervals(),
                       std::exchange(shared.drawn, {})};
  if (is_standalone_) report.least = {account.requests.debt(now.time), account.tokens.debt(now.time)};
  if (is_restated) {
    report.remembered = shared.spends;
    --unrestated_;
  }
  return report;
}

void ClusterAdmission::apply_views(std::span<const AccountView> views, Moment now) {
  has_heard_ = true;
  for (const AccountView& view : views) apply_views(view, now);
  admission_.serve_queues(now);
}

void ClusterAdmission::apply_views(const AccountView& view, Moment now) {
  const bool says_nothing = view.others == Holding{} && view.debts == BucketDebts{} && view.spends.empty();
  if (says_nothing && !admission_.accounts_.contains(view.scope)) return;
  Account* const account = admission_.account_heard_of(view.scope, now);
  if (account == nullptr) return;
  SharedPart& shared = *account->shared;
  shared.others = view.others;

  // The view lacks what this node has drawn since, for proposals still open or by itself.
  const bool is_behind = shared.proposals > 0 || is_standalone_;
  const auto follow = [&](Bucket& bucket, Duration debt, double its_pace, double own_pace) {
    if (its_pace > 0 && its_pace != own_pace)
      debt = from_seconds(to_seconds(debt) / its_pace * own_pace).value_or(longest_duration);
    bucket.set_debt(is_behind ? std::max(debt, bucket.debt(now.time)) : debt, now.time);
  };
  follow(account->requests, view.debts.requests, view.intervals.requests, account->intervals().requests);
  follow(account->tokens, view.debts.tokens, view.intervals.tokens, account->intervals().tokens);

  std::size_t others_listed = view.spends.size();
  for (const auto& [node, spend] : view.spends) {
    if (node == options_.node) {
      --others_listed;
      // After a power cut, the cluster may know of more than this node's ledger does.
      keep_later(account->spend, without_grants(spend));
      continue;
    }
    auto kept = std::ranges::find(shared.spends, node, &NodeSpend::node);
    if (kept == shared.spends.end()) kept = shared.spends.insert(kept, {node});
    keep_later(kept->spend, options_.adds_grants ? spend : without_grants(spend));
  }
  shared.forget_past_months(now.day);
  // Redis has evicted the account, and a dead node cannot speak for itself.
  if (others_listed < shared.spends.size()) restate(*account);
  if (!account->has_waiters()) return;
  for (Gate& gate : account->gates) admission_.mark_dirty(gate);
}

}  // namespace sluice::limits
