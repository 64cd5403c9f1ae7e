#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "sluice/limits/account_report.hpp"
#include "sluice/limits/account_sync.hpp"
#include "sluice/limits/admission.hpp"

namespace sluice::limits {

// Makes an Admission one node of a cluster. Its accounts also hold the other nodes' last known usage, so
// requests queue here as they do on a single node, but a grant is only a proposal until the cluster accepts
// it. Without Redis the node is standalone: it grants by itself, and assumes that every other node does the
// same.
//
// Like Admission, it does no I/O and is not thread-safe.
class ClusterAdmission {
 public:
  struct Options {
    NodeId node = 0;
    bool adds_grants = true;  // false where every node reads all grants from a shared ledger
    bool refuses_when_standalone = false;
  };

  ClusterAdmission(Admission& admission, Options options);
  ClusterAdmission(const ClusterAdmission&) = delete;
  ClusterAdmission& operator=(const ClusterAdmission&) = delete;

  // Whether a proposal or a report has been queued since the last call.
  bool take_flush_request() {
    const bool has_new_report = sync_.take_flush_request();
    return std::exchange(has_new_proposal_, false) || has_new_report;
  }
  // Reports must reach the cluster after the proposals that were taken before them.
  std::vector<Proposal> take_proposals();
  bool has_reports() const { return sync_.has_reports(); }
  std::vector<AccountReport> take_reports(std::size_t most, Moment now) {
    return sync_.take_reports(most, is_standalone_, now);
  }

  // These two take the cluster's replies.
  void apply_decision(std::uint64_t proposal, bool accepted, std::span<const AccountView> views, Moment now);
  void apply_views(std::span<const AccountView> views, Moment now);
  // These two report accounts again, to get fresh views in reply.
  void refresh(const std::string& scope) { sync_.refresh(scope); }
  void refresh_held_by_peers() { sync_.refresh_held_by_peers(); }
  // How far the cluster's clock is ahead of this node's.
  void set_clock_offset(Duration offset) { clock_offset_ = offset; }

  // Call it for each new connection. It queues a full report of every account.
  void on_connected() { sync_.on_connected(); }
  bool has_pending_full_reports() const { return sync_.has_pending_full_reports(); }
  // Call it when the connection is lost or cannot be made. Until rejoin(), this node has 1/`nodes` of each
  // limit.
  void enter_standalone(std::int64_t nodes, Moment now);
  void rejoin(Moment now);
  bool is_standalone() const { return is_standalone_; }
  bool refuses_all() const { return is_standalone_ && options_.refuses_when_standalone; }
  // The factor by which this node multiplies what it takes from a bucket.
  std::int64_t weight() const { return is_standalone_ ? nodes_ : 1; }

 private:
  friend class Admission;

  // Admission calls these.
  void mark_changed(Account& account) { sync_.mark_changed(account); }
  void assign_turn(Claim& claim, Moment now) const;
  bool is_closed_by_peers(const Gate& gate, const Claim& claim, const AccountRef& ref, const Charge& worst,
                          Moment now) const;
  bool needs_decision(const Claim& claim, std::size_t option) const;
  void propose(Claim& claim, Moment now);
  void remove_proposal(Claim& proposed);
  void record_settlement(Account& account, const Charge& used, const BucketDebts& added_debt,
                         Day today) const;

  Turn turn_of(const Claim& claim, Moment now) const;
  static Proposal::Part part_for(const Claim& claim, const AccountRef& ref, const Charge& worst,
                                 bool only_budget, Moment now);
  void apply_view(const AccountView& view, Moment now);
  void mark_all_dirty(Moment now);

  Admission& admission_;
  Options options_;
  AccountSync sync_;
  bool is_standalone_ = false;
  bool has_views_ = false;
  bool has_new_proposal_ = false;
  std::int64_t nodes_ = 1;
  Duration clock_offset_{};
  std::uint64_t proposals_made_ = 0;
  std::map<std::uint64_t, Claim*> proposed_;  // at most one for each open request
  std::vector<Proposal> unsent_;
};

}  // namespace sluice::limits
