#include "sluice/limits/cluster_admission.hpp"

#include <algorithm>

#include "account.hpp"

// A request's way through a shared Admission: what stops it, its proposal, and the ruling.
namespace sluice::limits {
namespace {

// Thirty years of microseconds.
constexpr Turn low_priority_handicap = 1'000'000'000'000'000;

}  // namespace

ClusterAdmission::ClusterAdmission(Admission& admission, Options options)
    : admission_(admission), options_(options) {
  admission_.cluster_admission_ = this;
  for (const auto& entry : admission_.accounts_) entry.second->shared = std::make_unique<SharedPart>(*this);
}

// A request's turn is the time at which it first headed a queue, so busy nodes alternate. Turns are in one
// order at all limits, so two nodes never wait for each other.
Turn ClusterAdmission::turn_of(const Claim& claim, Moment now) const {
  if (claim.turn_ != 0) return claim.turn_;
  const auto time =
      std::chrono::floor<std::chrono::microseconds>(now.time.time_since_epoch() + clock_offset_);
  return time.count() + (claim.low_priority ? low_priority_handicap : 0);
}

void ClusterAdmission::give_turn(Claim& claim, Moment now) const {
  claim.turn_ = turn_of(claim, now);
}

// Whether the other nodes close a gate that this node's own use leaves open.
bool ClusterAdmission::closes(const Gate& gate, const Claim& claim, const Claim::Use& use,
                              const Charge& worst, Moment now) const {
  Account& account = *use.account;
  if (refuses_all()) return account.has(gate.kind);
  // Only a node with waiters is told of releases. An older view must not hold a request back.
  if (!is_standalone_ && !claim.was_refused_ && !account.has_waiters()) return false;

  const Holding& others = account.shared->others;
  const Turn rival = others.first_waiters.at(static_cast<std::size_t>(gate.kind));
  if (!is_standalone_ && rival != 0 && rival < turn_of(claim, now)) return true;
  if (!account.has(gate.kind)) return false;
  if (gate.kind == GateKind::slots) {
    const std::int64_t slots = *account.limits.concurrency;
    return is_standalone_ ? account.in_flight >= std::max<std::int64_t>(1, slots / nodes_)
                          : account.in_flight + others.slots >= slots;
  }
  if (gate.kind != GateKind::budget) return false;

  Spend& spent_alone = account.shared->spent_alone;
  spent_alone.move_to(now.day);
  const auto all = balances(account.limits, account.whole_spend(now.day), overdraft_of(claim, *use.scope));
  return std::ranges::any_of(all, [&](const Balance& balance) {
    if (balance.share_of(worst) == 0) return false;
    const WideInteger own = WideInteger{balance.share_of(worst)} + balance.share_of(account.reserved);
    const WideInteger elsewhere = is_standalone_ ? (own + balance.share_of(spent_alone)) * (nodes_ - 1)
                                                 : balance.share_of(others.reserved);
    return own + elsewhere > balance.left();
  });
}

bool ClusterAdmission::needs_decision(const Claim& claim, std::size_t option) const {
  return !is_standalone_ && !(claim.caller_uses_.empty() && claim.option_uses_[option].empty());
}

// For a claim that has just taken its option here.
void ClusterAdmission::propose(Claim& claim, Moment now) {
  const std::size_t option = claim.option_;
  const Charge& worst = claim.options[option].worst_case;
  Proposal proposal{.id = ++proposals_made_, .turn = turn_of(claim, now)};
  for (const Claim::Use& use : claim.caller_uses_)
    proposal.parts.push_back(part_for(claim, use, worst, !claim.caller_is_new_, now));
  for (const Claim::Use& use : claim.option_uses_[option])
    proposal.parts.push_back(part_for(claim, use, worst, false, now));

  for (const auto* uses : {&claim.caller_uses_, &claim.option_uses_[option]}) {
    for (const Claim::Use& use : *uses) ++use.account->shared->proposals;
  }
  claim.turn_ = proposal.turn;
  claim.proposal_ = proposal.id;
  proposed_[proposal.id] = &claim;
  unsent_.push_back(std::move(proposal));
  has_fresh_news_ = true;
}

Proposal::Part ClusterAdmission::part_for(const Claim& claim, const Claim::Use& use, const Charge& worst,
                                          bool only_budget, Moment now) {
  Account& account = *use.account;
  account.spend.move_to(now.day);
  Proposal::Part part{{account.name, account.holding(), account.spend, account.intervals()},
                      {.only_budget = only_budget}};
  Conditions& conditions = part.conditions;
  for (const Balance& own : balances(account.limits, account.spend, overdraft_of(claim, *use.scope))) {
    if (own.share_of(worst) == 0) continue;
    conditions.most_committed.at(static_cast<std::size_t>(own.kind)) =
        own.ceiling - own.spent - own.share_of(account.reserved);
  }
  if (only_budget) return part;

  const Limits& limits = account.limits;
  part.report.drawn = account.cost_of(1, claim.input);
  if (limits.concurrency) conditions.most_slots = *limits.concurrency - account.in_flight;
  if (limits.rate) conditions.most_request_debt = request_shape(limits).most_debt_for(1);
  if (limits.tokens_per_minute) conditions.most_token_debt = token_shape(limits).most_debt_for(claim.input);
  return part;
}

void ClusterAdmission::forget(Claim& proposed) {
  proposed_.erase(proposed.proposal_);
  for (const auto* uses : {&proposed.caller_uses_, &proposed.option_uses_[proposed.option_]}) {
    for (const Claim::Use& use : *uses) --use.account->shared->proposals;
  }
}

void ClusterAdmission::apply_decision(std::uint64_t proposal, bool accepted,
                                      std::span<const AccountView> views, Moment now) {
  const auto found = proposed_.find(proposal);
  Claim* const claim = found == proposed_.end() ? nullptr : found->second;
  if (claim != nullptr) admission_.close_proposal(*claim, accepted, now);
  for (const AccountView& view : views) {
    apply_views(view, now);
    // The statement went with the proposal, and fell with it.
    if (!accepted) reread(view.scope);
  }
  if (claim != nullptr && !accepted) admission_.reconsider(*claim, now);
  admission_.serve_queues(now);
}

void ClusterAdmission::note_settlement(Account& account, const Charge& used, const BucketDebts& drawn,
                                       Day today) const {
  SharedPart& shared = *account.shared;
  if (is_standalone_) {
    shared.spent_alone.move_to(today);
    shared.spent_alone.add(used);
  } else {
    shared.drawn = {shared.drawn.requests + drawn.requests, shared.drawn.tokens + drawn.tokens};
  }
}

void ClusterAdmission::enter_standalone(std::int64_t nodes, Moment now) {
  is_linked_ = false;
  nodes_ = nodes;
  unsent_.clear();
  touched_.clear();
  unrestated_ = 0;
  std::vector<Claim*> unruled;
  while (!proposed_.empty()) {
    unruled.push_back(proposed_.begin()->second);
    admission_.close_proposal(*unruled.back(), false, now);
  }
  const bool was_alone = std::exchange(is_standalone_, true);
  for (const auto& [name, account] : admission_.accounts_) {
    SharedPart& shared = *account->shared;
    shared.is_touched = shared.needs_restating = false;
    shared.drawn = {};
    // Knowing nothing of the others, it takes them to have spent as much as it has.
    if (!was_alone) shared.spent_alone = has_heard_ ? Spend{} : account->spend;
  }
  for (Claim* claim : unruled) admission_.reconsider(*claim, now);
  mark_all_dirty(now);
}

void ClusterAdmission::rejoin(Moment now) {
  is_standalone_ = false;
  mark_all_dirty(now);
}

void ClusterAdmission::mark_all_dirty(Moment now) {
  for (const auto& [name, account] : admission_.accounts_) {
    if (!account->has_waiters()) continue;
    for (Gate& gate : account->gates) admission_.mark_dirty(gate);
  }
  admission_.serve_queues(now);
}

}  // namespace sluice::limits
