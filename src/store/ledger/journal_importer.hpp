#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>

#include "../data_dir.hpp"
#include "journal.hpp"
#include "rows.hpp"
#include "sluice/core/text.hpp"

namespace sluice::store {

// Moves the journal into the database. Each transaction also stores the position that it reached, so every
// record is imported exactly once, whenever the process dies. The caller holds the journal's lock.
//
// After an exception, this object may be ahead of the database: destroy it and make another.
class JournalImporter {
 public:
  explicit JournalImporter(DataDir dir);

  // Imports a journal that is being written, up to `end`, and deletes the earlier segments.
  void import_up_to(JournalPosition end);
  // Call it only when there is no writer. It imports and deletes every segment, and stores the requests in
  // flight as rows.
  void recover();

  std::uint64_t next_segment() const { return position_.segment + 1; }
  Database& database() { return database_; }

 private:
  void import_segment(std::uint64_t segment, std::optional<std::uint64_t> end);
  void import_batch(std::string_view bytes, bool more_follows);
  void import_and_delete(std::uint64_t segment);
  void add_row(std::string_view payload);
  void store_in_flight_as_rows();

  DataDir dir_;
  Database database_;
  RowWriter rows_;
  Statement save_in_flight_;
  Statement delete_in_flight_;
  Statement save_position_;
  JournalPosition position_;
  std::int64_t last_row_ = 0;
  // The ids in the table `in_flight`: no more than the requests that the daemon has open.
  std::unordered_set<std::string, TextHash, std::equal_to<>> in_flight_ids_;
  RequestRecord decoded_;  // reused, to avoid allocations
};

}  // namespace sluice::store
