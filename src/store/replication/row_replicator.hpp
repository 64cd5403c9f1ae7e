#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "../sql/sql.hpp"
#include "receipts.hpp"

namespace sluice::store {

// Copies a node's rows into the cluster's tables. A row is inserted only if its receipt is new, so it counts
// once however often it is sent: after a crash, or from a copied or restored data directory. The node's
// checkpoint only saves work, and tells retention which rows it may delete.
//
// After an exception, destroy this object and make another.
class RowReplicator {
 public:
  static constexpr std::size_t batch_rows = 1000;

  // Joins the cluster if the node is new to it, and starts again if the cluster has lost what it had.
  RowReplicator(Database& local, Database& shared, std::string node);

  // True if more rows may be waiting.
  bool ship_batch();

 private:
  // The last row that the cluster is known to have.
  struct Checkpoint {
    std::int64_t seq = 0;
    Receipt receipt;
  };
  // The cluster's row about this node.
  struct NodeRow {
    // When the node joined, it shipped the totals of the days before `totals_before`. They count its rows up
    // to `totals_up_to_seq`.
    Day totals_before = Day::min();
    std::int64_t totals_up_to_seq = 0;
    std::int64_t last_seq = 0;
    std::int64_t last_hash = 0;
  };
  struct Row {
    std::int64_t seq = 0;
    RequestRecord request;
  };

  bool read_node_row();
  void join();
  void ship_expired_days();
  void warn_of_another_ledger();
  void store(std::vector<Row> rows);
  void save_checkpoint(Checkpoint checkpoint);

  Database& local_;
  Database& shared_;
  std::string node_;
  Checkpoint checkpoint_;
  NodeRow node_row_;
  bool has_warned_ = false;
};

}  // namespace sluice::store
