#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "file.hpp"

namespace sluice::store {

// The files of a data directory, and who may use them.
class DataDir {
 public:
  explicit DataDir(std::filesystem::path path) : path_(std::move(path)) {}

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path database() const { return path_ / "ledger.db"; }
  std::filesystem::path segment(std::uint64_t number) const;
  std::vector<std::uint64_t> segments() const;  // oldest first

  bool has_database() const;
  // Makes the directory and the database's file, for their owner alone, where they are missing.
  void create() const;

  // Waits until no other process is opening the ledger. Held while migrating and recovering.
  File take_turn() const;
  // The right to absorb the journal. A daemon keeps it; a command gives it up within its turn. So to
  // whoever has the turn, a refusal means that a daemon is running.
  std::optional<File> claim_journal() const;

 private:
  std::filesystem::path path_;
};

// Makes root act as the owner of a directory, so that every file it creates there is that owner's.
class ActingAsOwner {
 public:
  explicit ActingAsOwner(const std::filesystem::path& directory);
  ActingAsOwner(const ActingAsOwner&) = delete;
  ActingAsOwner& operator=(const ActingAsOwner&) = delete;
  ~ActingAsOwner();

 private:
  std::optional<gid_t> own_group_;  // set while acting
};

}  // namespace sluice::store
