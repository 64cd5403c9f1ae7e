#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <unordered_map>

#include "sluice/limits/budget.hpp"
#include "sluice/limits/scopes.hpp"

namespace sluice::limits {

struct Moment {
  TimePoint time;
  Day day;
};

// A model that a request would accept.
struct Option {
  std::vector<Scope> scopes;
  Charge worst_case;
};

// A budget that the worst case exceeds, whatever becomes of others' reservations.
struct Shortfall {
  Scope scope;
  Balance balance;
  std::int64_t needed = 0;
};

// What a waiting request is waiting for.
struct BlockingLimit {
  std::string description;  // "workspace:api allows 6 requests at a time"
  std::string_view unit;    // "requests" or "tokens"
  std::int64_t size = 0;
  std::optional<TimePoint> clears_at;
};

// How much of a bucket, or how many slots, a scope has left.
struct Gauge {
  std::string scope;
  std::string_view limit;  // "rate", "tokens_per_minute" or "concurrency"
  std::int64_t size = 0;
  std::int64_t left = 0;
};

// What a scope has spent, and what requests in progress may yet spend.
struct AccountTotals {
  std::string scope;
  Spend spend;
  Charge reserved;
};

// Only in a cluster is a grant `proposed` first; a ruling then makes it a grant, or a wait.
enum class Verdict : std::uint8_t { none, waiting, granted, over_budget, queue_full, proposed };

struct Account;
struct Gate;
class ClusterAdmission;

// One request's dealings with Admission. It must stay in place from ask() to leave().
class Claim {
 public:
  std::string_view user;
  std::string_view workspace;
  bool low_priority = false;
  std::uint64_t generation = 0;  // of its config: an older one's limits never replace a newer one's
  std::vector<Scope> caller;
  Tokens input = 0;
  bool on_overdraft = false;
  std::vector<Option> options;       // for the next attempt, the best first
  std::function<void()> on_verdict;  // called when a wait ends; it must not call Admission

  Verdict verdict() const { return verdict_; }
  std::size_t option() const { return option_; }  // the one granted, or over budget
  const Shortfall& shortfall() const { return shortfall_; }
  std::uint64_t arrival() const { return arrival_; }
  std::int64_t turn() const { return turn_; }

 private:
  friend class Admission;
  friend class ClusterAdmission;

  struct Use {
    const Scope* scope;
    Account* account;
  };

  Verdict verdict_ = Verdict::none;
  std::size_t option_ = 0;
  std::size_t accepted_ = 0;
  Shortfall shortfall_;
  std::uint64_t arrival_ = 0;
  std::vector<Use> caller_uses_;
  std::vector<std::vector<Use>> option_uses_;
  std::vector<Gate*> queued_at_;
  bool holds_caller_ = false;
  bool caller_is_new_ = false;  // the current grant was also the caller's

  // Only in a cluster.
  bool was_refused_ = false;  // just now
  std::int64_t turn_ = 0;
  std::uint64_t proposal_ = 0;
};

// Buckets, semaphores and budgets, and the queues before them. A grant is all or nothing, so a waiting
// request holds nothing new. It queues only at the limit that stops it, so it delays only those who
// need that same limit. Not thread-safe; time is an argument.
class Admission {
 public:
  // Past this many names with live state, new ones share one account of their kind.
  static constexpr std::size_t most_accounts = 100'000;

  explicit Admission(std::size_t most_waiting);
  Admission(const Admission&) = delete;
  Admission& operator=(const Admission&) = delete;
  ~Admission();

  // Null on a single node. A ClusterAdmission puts itself here, and must outlive all use of this Admission.
  ClusterAdmission* cluster_admission() const { return cluster_admission_; }

  // Asks for one of the first `accepted` options. Asking again with more keeps the place in each queue.
  void ask(Claim& claim, std::size_t accepted, Moment now);
  // Whether the first option has a shortfall(). It takes nothing and joins no queue.
  bool is_over_budget(Claim& claim, Moment now);
  static BlockingLimit blocking_limit(const Claim& waiting);
  // Ends an attempt: frees the model's slots, and replaces the reservation by what was used.
  void settle(Claim& claim, const Charge& used, Moment now);
  // Gives up a wait, or gives back in full a grant that was not used.
  void withdraw(Claim& claim, Moment now);
  // Ends the request.
  void leave(Claim& claim, Moment now);

  // When advance() is next worth calling.
  TimePoint next_refill() const { return refills_.empty() ? never : refills_.begin()->first; }
  void advance(Moment now);

  void restore(const std::string& scope, const Spend& spend);
  // Holds every account to this config's limits from now on, and lets through whom they allow.
  void reconfigure(const config::Config& config, std::uint64_t generation, Moment now);
  // For a budget that is new: the first replaces what was spent and keeps the grants; the second adds to it.
  void recount(const std::string& scope, Spend spend, Moment now);
  void charge(const std::string& scope, const Charge& used, Moment now);
  void set_granted(const std::string& scope, Money today, Money this_month, Moment now);
  std::map<std::string, Charge> reservations() const;
  std::vector<Balance> balances_of(const std::string& scope, Day today);
  std::vector<std::pair<std::string, Balance>> all_balances(Day today);
  AccountTotals totals_of(const std::string& scope, Day today) const;
  std::vector<AccountTotals> active_totals(Day today) const;
  std::vector<Gauge> gauges_of(const Scope& scope, TimePoint now) const;
  std::size_t waiting() const { return waiting_; }

 private:
  friend class ClusterAdmission;

  static constexpr std::size_t fewest_swept = 1024;

  std::vector<Claim::Use> open_accounts(const std::vector<Scope>& scopes, std::uint64_t generation,
                                        Moment now);
  void open_accounts(Claim& claim, Moment now);
  Account& account_named(const std::string& name);
  // For one that another node uses. Null if there is no room.
  Account* account_heard_of(const std::string& name, Moment now);
  void sweep(Moment now);

  void consider(Claim& claim, Moment now, bool is_newcomer);
  Gate* first_closed_gate(const Claim& claim, std::size_t option, Moment now, bool is_newcomer) const;
  static bool find_shortfall(Claim& claim, std::size_t option, Moment now);
  static void grant(Claim& claim, std::size_t option, Moment now);
  void decide(Claim& claim, Verdict verdict, std::size_t option);
  void queue_at(Claim& claim, std::vector<Gate*> gates);
  void release(Claim& claim, const std::optional<Charge>& used, Moment now);
  void put_back(Claim& claim, const std::optional<Charge>& used, Moment now);
  void close_proposal(Claim& claim, bool accepted, Moment now);
  void reconsider(Claim& refused, Moment now);

  void mark_dirty(Gate& gate);
  void serve_queues(Moment now);
  void schedule(Gate& gate, TimePoint refill);

  std::size_t most_waiting_;
  std::size_t waiting_ = 0;
  std::uint64_t arrivals_ = 0;
  std::unordered_map<std::string, std::unique_ptr<Account>> accounts_;
  std::size_t sweep_at_size_ = fewest_swept;
  TimePoint last_sweep_;
  std::vector<Gate*> dirty_gates_;  // whose first waiter may now pass
  std::set<std::pair<TimePoint, Gate*>> refills_;

  ClusterAdmission* cluster_admission_ = nullptr;
  // Of the newest config, for accounts that no request here has opened.
  std::map<std::string, Limits> configured_;
  std::uint64_t generation_ = 0;
};

}  // namespace sluice::limits
