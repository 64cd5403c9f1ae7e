#include "journal_importer.hpp"

#include <fcntl.h>

#include <algorithm>
#include <unordered_map>

#include "frame.hpp"
#include "schema.hpp"
#include "sluice/store/error.hpp"
#include "sluice/telemetry/log.hpp"

namespace sluice::store {
namespace {

using telemetry::Level;
using telemetry::Line;

// One transaction takes this much of the journal, which bounds all that is held for it in memory.
constexpr std::uint64_t batch_bytes = 2 * largest_frame;

}  // namespace

JournalImporter::JournalImporter(DataDir dir)
    : dir_(std::move(dir)),
      database_(open_database(dir_.database())),
      rows_(database_),
      save_in_flight_(database_, "REPLACE INTO in_flight VALUES (?, ?)"),
      delete_in_flight_(database_, "DELETE FROM in_flight WHERE id = ?"),
      save_position_(database_, "UPDATE progress SET journal_segment = ?, journal_offset = ?") {
  // Retention may have deleted every row, and a number that was shipped must not be used again.
  last_row_ = std::max(all_rows(database_).last, last_shipped_row(database_));
  Statement position(database_, "SELECT journal_segment, journal_offset FROM progress");
  while (position.next()) position.read(position_.segment, position_.offset);
  Statement ids(database_, "SELECT id FROM in_flight");
  for (std::string id; ids.next();) {
    ids.read(id);
    in_flight_ids_.insert(id);
  }
}

void JournalImporter::import_up_to(JournalPosition end) {
  for (const std::uint64_t segment : dir_.segments()) {
    if (segment < end.segment) import_and_delete(segment);
  }
  import_segment(end.segment, end.offset);
}

void JournalImporter::recover() {
  for (const std::uint64_t segment : dir_.segments()) import_and_delete(segment);
  if (!in_flight_ids_.empty()) store_in_flight_as_rows();
}

void JournalImporter::import_and_delete(std::uint64_t segment) {
  if (segment >= position_.segment) import_segment(segment, std::nullopt);
  std::error_code error;
  std::filesystem::remove(dir_.segment(segment), error);
  if (error) throw StoreError(describe_failure("delete", dir_.segment(segment), error.value()));
}

void JournalImporter::import_segment(std::uint64_t segment, std::optional<std::uint64_t> end) {
  const File file(dir_.segment(segment), O_RDONLY);
  if (!end) end = file.size();
  if (segment != position_.segment) position_ = {.segment = segment};
  while (position_.offset < *end) {
    const std::uint64_t left = *end - position_.offset;
    import_batch(file.read(position_.offset, std::min(left, batch_bytes)), left > batch_bytes);
  }
}

void JournalImporter::import_batch(std::string_view bytes, bool more_follows) {
  Transaction transaction(database_, Transaction::Kind::write);
  std::unordered_map<std::string_view, std::string_view> in_flight;
  const Scanned scanned = scan_frames(bytes, more_follows, [&](std::string_view payload) {
    const std::string_view id = id_of(payload);
    if (kind_of(payload) == FrameKind::in_flight) {
      in_flight[id] = payload;
      return;
    }
    in_flight.erase(id);
    if (const auto stored = in_flight_ids_.find(id); stored != in_flight_ids_.end()) {
      delete_in_flight_.run(id);
      in_flight_ids_.erase(stored);
    }
    add_row(payload);
  });
  for (const auto& [id, payload] : in_flight) {
    save_in_flight_.run(id, Blob{payload});
    in_flight_ids_.emplace(id);
  }
  rows_.flush();
  position_.offset += scanned.consumed;
  save_position_.run(position_.segment, position_.offset);
  transaction.commit();

  if (scanned.damaged > 0) {
    Line(Level::warn, "skipped a torn record in the journal").add("bytes", to_integer(scanned.damaged));
  }
}

void JournalImporter::add_row(std::string_view payload) {
  decode(payload, decoded_);
  rows_.add(decoded_, ++last_row_);
}

void JournalImporter::store_in_flight_as_rows() {
  Transaction transaction(database_, Transaction::Kind::write);
  Statement query(database_, "SELECT payload FROM in_flight");
  for (std::string payload; query.next();) {
    query.read(payload);
    add_row(payload);
  }
  rows_.flush();
  database_.execute("DELETE FROM in_flight");
  transaction.commit();

  Line(Level::warn, "requests that were in flight when Sluice stopped are recorded as estimates")
      .add("requests", to_integer(in_flight_ids_.size()));
  in_flight_ids_.clear();
}

}  // namespace sluice::store
