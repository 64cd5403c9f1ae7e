#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "sluice/limits/budget.hpp"
#include "sluice/limits/scopes.hpp"

namespace sluice::limits {

// One model that a request would accept, with its scopes and its worst-case cost.
struct Option {
  std::vector<Scope> scopes;
  Charge worst_case;
  std::int64_t patience_steps = 0;  // the request accepts it after waiting this many times its `patience`
};

// A budget that cannot cover a request's worst case, even if all other reservations are released.
struct Shortfall {
  Scope scope;
  Balance balance;
  std::int64_t needed = 0;
};

// `proposed` occurs only in a cluster: the cluster's decision then turns it into `granted` or `waiting`.
enum class Verdict : std::uint8_t { none, waiting, granted, over_budget, queue_full, proposed };

struct Account;
struct Gate;

// A scope of a request, and its live account.
struct AccountRef {
  const Scope* scope;
  Account* account;
};

// One request's state in Admission. Admission points to it, so it must not move between ask() and leave().
class Claim {
 public:
  std::string_view team;
  std::string_view user;
  std::string_view workspace;
  bool low_priority = false;
  // Of the request's config. Limits from an older config never replace newer ones.
  std::uint64_t generation = 0;
  std::vector<Scope> caller;
  Tokens input = 0;
  bool on_overdraft = false;
  // For work that no client waits for. It leaves a tenth of each budget, and room in each other limit for a
  // request of its own size.
  bool leaves_room = false;
  std::vector<Option> options;       // for the next attempt, the best first
  std::function<void()> on_verdict;  // called when a wait ends; it must not call Admission

  Verdict verdict() const { return verdict_; }
  std::size_t option() const { return option_; }  // the option that was granted, or is over budget
  const Shortfall& shortfall() const { return shortfall_; }
  std::uint64_t arrival() const { return arrival_; }
  std::int64_t turn() const { return turn_; }

 private:
  friend class Admission;
  friend class ClusterAdmission;

  Verdict verdict_ = Verdict::none;
  std::size_t option_ = 0;
  std::size_t accepted_ = 0;
  Shortfall shortfall_;
  std::uint64_t arrival_ = 0;  // 0 while the caller's accounts are not open
  std::vector<AccountRef> caller_accounts_;
  std::vector<std::vector<AccountRef>> option_accounts_;
  std::vector<Gate*> queued_at_;
  bool holds_caller_ = false;
  bool caller_is_new_ = false;  // the current grant also took the caller's limits

  // Only in a cluster.
  bool was_refused_ = false;  // true while a rejected proposal is reconsidered
  std::int64_t turn_ = 0;
  std::uint64_t proposal_ = 0;
};

}  // namespace sluice::limits
