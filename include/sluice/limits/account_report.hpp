#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "sluice/limits/budget.hpp"

// What the nodes of a cluster tell each other about an account. A node states its whole part each time,
// never a change to it, so a statement that is lost or repeated miscounts nothing.
namespace sluice::limits {

using NodeId = std::int64_t;
// A request's place in line among the nodes; the lower goes first. 0 stands for nobody.
using Turn = std::int64_t;

// What lasts only as long as a node does.
struct Holding {
  std::int64_t slots = 0;
  Charge reserved;
  std::array<Turn, 4> first_waiters{};  // for slots, requests, tokens and the budget

  bool operator==(const Holding&) const = default;
};

// The time that each of an account's buckets needs to fill.
struct BucketDebts {
  Duration requests{};
  Duration tokens{};

  bool operator==(const BucketDebts&) const = default;
};

// The nanoseconds in which each bucket earns one unit, or 0 if it is not limited. A debt means something only
// at its pace, and a reload changes that on one node after another.
struct RefillIntervals {
  double requests = 0;
  double tokens = 0;
};

struct NodeSpend {
  NodeId node = 0;
  Spend spend;
};

// This node's part of an account.
struct AccountReport {
  std::string scope;
  Holding holding;
  Spend spend;
  RefillIntervals intervals;
  // The buckets are common property. These are added to their debts, which are then raised to the second.
  BucketDebts drawn;
  BucketDebts least;
  std::vector<NodeSpend> remembered;  // the other nodes' spend, for a cluster that may have lost it
};

// What must be true of the other nodes for a statement to be accepted. Each bound that is unset is met.
struct Conditions {
  bool only_budget = false;  // the request already holds this account's other limits
  std::optional<std::int64_t> most_slots;
  std::optional<Duration> most_request_debt;
  std::optional<Duration> most_token_debt;
  // By BudgetKind: the most that they may have spent and reserved, less their grants.
  std::array<std::optional<std::int64_t>, 3> most_committed;
};

// A grant that this node would make, for the cluster to accept whole or not at all.
struct Proposal {
  struct Part {
    AccountReport report;
    Conditions conditions;
  };

  std::uint64_t id = 0;
  Turn turn = 0;
  std::vector<Part> parts;
};

// The rest of an account, as the cluster has it.
struct AccountView {
  std::string scope;
  Holding others;  // summed over the living, with the earliest of their waiters
  BucketDebts debts;
  RefillIntervals intervals;
  std::vector<NodeSpend> spends;  // of every node, this one and dead ones included
};

}  // namespace sluice::limits
