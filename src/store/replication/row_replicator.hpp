#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "../sql/sql.hpp"
#include "receipts.hpp"

namespace sluice::store {

// Copies a node's rows into the cluster's tables. Each goes in with its receipt, and only if that is new, so
// it counts once however often it is sent: after a crash, or from a copied or restored data directory. The
// node's bookmark only saves work, and tells retention which rows may go.
//
// After an exception, discard it and make another.
class RowReplicator {
 public:
  static constexpr std::size_t batch_rows = 1000;

  // Joins the cluster if the node is new to it, and starts again if the cluster has lost what it had.
  RowReplicator(Database& local, Database& shared, std::string node);

  // True if more rows may be waiting.
  bool ship_batch();

 private:
  // The last row that the cluster is known to have.
  struct Bookmark {
    std::int64_t seq = 0;
    Receipt receipt;
  };
  // The cluster's row about this node.
  struct Standing {
    // The totals of the days before this came whole when it joined, and count its rows up to that one.
    Day totals_before = Day::min();
    std::int64_t totals_up_to_seq = 0;
    std::int64_t last_seq = 0;
    std::int64_t last_hash = 0;
  };
  struct Row {
    std::int64_t seq = 0;
    RequestRecord request;
  };

  bool read_standing();
  void join();
  void ship_expired_days();
  void notice_another_ledger();
  void store(std::vector<Row> rows);
  void move_bookmark(Bookmark bookmark);

  Database& local_;
  Database& shared_;
  std::string node_;
  Bookmark bookmark_;
  Standing standing_;
  bool has_warned_ = false;
};

}  // namespace sluice::store
