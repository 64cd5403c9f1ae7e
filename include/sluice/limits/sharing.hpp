#pragma once

#include <deque>
#include <span>
#include <utility>

#include "sluice/limits/admission.hpp"
#include "sluice/limits/statement.hpp"

namespace sluice::limits {

// Makes an Admission one of several. Its accounts also hold what was last heard of the other nodes, so
// requests queue here as they do on a single node; but a grant is only proposed until the cluster has
// ruled on it. Out of touch, it grants by itself, as if every other node did the same.
// Like Admission, it does no I/O and is not thread-safe.
class Sharing {
 public:
  struct Terms {
    NodeId node = 0;
    bool adds_grants = true;  // false where each node is told of all grants anyway
    bool refuses_alone = false;
  };

  Sharing(Admission& admission, Terms terms);

  // What is to be sent. Statements that were taken must reach the cluster after the proposals before them.
  bool take_fresh_news() { return std::exchange(has_fresh_news_, false); }
  bool has_statements() const { return !touched_.empty(); }
  std::vector<Proposal> take_proposals();
  std::vector<Statement> take_statements(std::size_t most, Moment now);

  // What came back.
  void rule(std::uint64_t proposal, bool accepted, std::span<const View> views, Moment now);
  void learn(std::span<const View> views, Moment now);
  // Each has accounts stated again, for the view that comes in return.
  void reread(const std::string& scope);
  void reread_held_elsewhere();
  // How far the cluster's clock is ahead of this node's.
  void set_clock_offset(Duration offset) { clock_offset_ = offset; }

  // On each new connection: every account is to be stated afresh.
  void link();
  bool is_restating() const { return unrestated_ > 0; }
  // The connection is gone, or never came. Until rejoin(), this node is one of so many that go it alone.
  void go_alone(std::int64_t nodes, Moment now);
  void rejoin(Moment now);
  bool is_alone() const { return is_alone_; }
  bool refuses_all() const { return is_alone_ && terms_.refuses_alone; }
  // How many times over this node counts what it takes.
  std::int64_t weight() const { return is_alone_ ? nodes_ : 1; }

 private:
  friend class Admission;

  // For Admission, at its steps.
  void touch(Account& account);
  void give_turn(Claim& claim, Moment now) const;
  bool closes(const Gate& gate, const Claim& claim, const Claim::Use& use, const Charge& worst,
              Moment now) const;
  bool needs_ruling(const Claim& claim, std::size_t option) const;
  void propose(Claim& claim, Moment now);
  void forget(Claim& proposed);
  void note_settlement(Account& account, const Charge& used, const Debts& drawn, Day today) const;

  Turn turn_of(const Claim& claim, Moment now) const;
  static Proposal::Part part_for(const Claim& claim, const Claim::Use& use, const Charge& worst,
                                 bool only_budget, Moment now);
  std::optional<Statement> statement_of(Account& account, Moment now);
  void learn(const View& view, Moment now);
  void restate(Account& account);
  void stir_all(Moment now);

  Admission& admission_;
  Terms terms_;
  bool is_linked_ = false;
  bool is_alone_ = false;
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
