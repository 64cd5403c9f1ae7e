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

// Moves the journal into the database. Each transaction also stores how far it got, so every record is
// absorbed exactly once, wherever the process dies. The caller holds the claim on the journal.
//
// After an exception, what this remembers may be ahead of the database: discard it and make another.
class JournalImporter {
 public:
  explicit JournalImporter(DataDir dir);

  // Absorbs up to the end of a journal that is being written, and deletes the segments before that.
  void absorb(JournalPosition end);
  // With no writer left: absorbs and deletes every segment, and makes rows of the requests in flight.
  void recover();

  std::uint64_t next_segment() const { return position_.segment + 1; }
  Database& database() { return database_; }

 private:
  void absorb_segment(std::uint64_t segment, std::optional<std::uint64_t> end);
  void absorb_batch(std::string_view bytes, bool more_follows);
  void retire_segment(std::uint64_t segment);
  void add_row(std::string_view payload);
  void settle_in_flight();

  DataDir dir_;
  Database database_;
  RowWriter rows_;
  Statement save_note_;
  Statement drop_note_;
  Statement save_position_;
  JournalPosition position_;
  std::int64_t last_row_ = 0;
  // The ids in the table `in_flight`: no more than the requests that the daemon has open.
  std::unordered_set<std::string, TextHash, std::equal_to<>> noted_;
  RequestRecord decoded_;  // kept for its strings' capacity
};

}  // namespace sluice::store
