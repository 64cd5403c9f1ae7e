#pragma once

#include <deque>
#include <span>
#include <utility>

#include "sluice/limits/account_report.hpp"
#include "sluice/limits/admission.hpp"

namespace sluice::limits {

// Makes an Admission one of several. Its accounts also hold what was last heard of the other nodes, so
// requests queue here as they do on a single node; but a grant is only proposed until the cluster has
// ruled on it. Out of touch, it grants by itself, as if every other node did the same.
// Like Admission, it does no I/O and is not thread-safe.
class ClusterAdmission {
 public:
  struct Options {
    NodeId node = 0;
    bool adds_grants = true;  // false where each node is told of all grants anyway
    bool refuses_when_standalone = false;
  };

  ClusterAdmission(Admission& admission, Options options);

  // What is to be sent. Statements that were taken must reach the cluster after the proposals before them.
  bool take_flush_request() { return std::exchange(has_fresh_news_, false); }
  bool has_reports() const { return !touched_.empty(); }
  std::vector<Proposal> take_proposals();
  std::vector<AccountReport> take_reports(std::size_t most, Moment now);

  // What came back.
  void apply_decision(std::uint64_t proposal, bool accepted, std::span<const AccountView> views, Moment now);
  void apply_views(std::span<const AccountView> views, Moment now);
  // Each has accounts stated again, for the view that comes in return.
  void reread(const std::string& scope);
  void reread_held_elsewhere();
  // How far the cluster's clock is ahead of this node's.
  void set_clock_offset(Duration offset) { clock_offset_ = offset; }

  // On each new connection: every account is to be stated afresh.
  void on_connected();
  bool is_restating() const { return unrestated_ > 0; }
  // The connection is gone, or never came. Until rejoin(), this node is one of so many that go it alone.
  void enter_standalone(std::int64_t nodes, Moment now);
  void rejoin(Moment now);
  bool is_standalone() const { return is_standalone_; }
  bool refuses_all() const { return is_standalone_ && options_.refuses_when_standalone; }
  // How many times over this node counts what it takes.
  std::int64_t weight() const { return is_standalone_ ? nodes_ : 1; }

 private:
  friend class Admission;

  // For Admission, at its steps.
  void touch(Account& account);
  void give_turn(Claim& claim, Moment now) const;
  bool closes(const Gate& gate, const Claim& claim, const Claim::Use& use, const Charge& worst,
              Moment now) const;
  bool needs_decision(const Claim& claim, std::size_t option) const;
  void propose(Claim& claim, Moment now);
  void forget(Claim& proposed);
  void note_settlement(Account& account, const Charge& used, const BucketDebts& drawn, Day today) const;

  Turn turn_of(const Claim& claim, Moment now) const;
  static Proposal::Part part_for(const Claim& claim, const Claim::Use& use, const Charge& worst,
                                 bool only_budget, Moment now);
  std::optional<AccountReport> report_of(Account& account, Moment now);
  void apply_views(const AccountView& view, Moment now);
  void restate(Account& account);
  void mark_all_dirty(Moment now);

  Admission& admission_;
  Options options_;
  bool is_linked_ = false;
  bool is_standalone_ = false;
  bool has_heard_ = false;
  bool has_fresh_news_ = false;
  std::int64_t nodes_ = 1;
  Duration clock_offset_{};
  std::uint64_t proposals_made_ = 0;
  std::map<std::uint64_t, Claim*> proposed_;  // at most one for each open request
  std::vector<Proposal> unsent_;
  std::deque<Account*> touched_;  // each at most once
  std::size_t unrestated_ = 0;
};

}  // namespace sluice::limits
