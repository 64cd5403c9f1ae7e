#pragma once

#include <deque>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sluice/limits/account_report.hpp"
#include "sluice/limits/account_table.hpp"

namespace sluice::limits {

// Keeps this node's accounts in step with the cluster's: it tracks which accounts need to be reported, builds
// their reports, and merges the views that come back. It decides nothing about requests.
class AccountSync {
 public:
  // `adds_grants` says whether the other nodes' grants are added to this node's.
  AccountSync(AccountTable& accounts, NodeId node, bool adds_grants)
      : accounts_(accounts), node_(node), adds_grants_(adds_grants) {}

  // Queues a full report of every account.
  void on_connected();
  // Drops all that was queued. Nothing is queued again until on_connected().
  void on_disconnected();

  void mark_changed(Account& account);
  // The proposal carries the account's report, so only what changes after it needs another.
  void mark_proposed(const AccountReport& report);
  // These two queue a report even if nothing has changed, to get a fresh view in reply.
  void refresh(const std::string& scope);
  void refresh_held_by_peers();

  // Whether an account has been queued since the last call.
  bool take_flush_request() { return std::exchange(needs_flush_, false); }
  bool has_reports() const { return !changed_.empty(); }
  bool has_pending_full_reports() const { return pending_full_reports_ > 0; }
  std::vector<AccountReport> take_reports(std::size_t most, bool is_standalone, Moment now);

  // Returns the account that it updated, or null if there was nothing to keep or no room for it.
  Account* apply_view(const AccountView& view, bool is_standalone, Moment now);

 private:
  // A full report also carries the other nodes' spend, in case Redis has lost it.
  void request_full_report(Account& account);
  std::optional<AccountReport> report_of(Account& account, bool is_standalone, Moment now);

  AccountTable& accounts_;
  NodeId node_;
  bool adds_grants_;
  bool is_connected_ = false;
  bool needs_flush_ = false;
  std::deque<Account*> changed_;  // each at most once
  std::size_t pending_full_reports_ = 0;
};

}  // namespace sluice::limits
