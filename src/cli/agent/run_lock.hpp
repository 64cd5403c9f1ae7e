#pragma once

#include <filesystem>

// A daemon that `sluice run` started lives while any run holds a shared lock on runs.lock in its data_dir.
// The kernel releases a lock however its process ends, so no count of runs can go wrong.
namespace sluice::cli {

// A lock on a file, held until this object is destroyed. The constructor waits for it.
class FileLock {
 public:
  enum class Mode : std::uint8_t { shared, exclusive };

  // Creates the file. Throws std::system_error if it cannot be opened.
  FileLock(const std::filesystem::path& file, Mode mode);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  int descriptor_;
};

std::filesystem::path runs_lock_in(const std::filesystem::path& data_dir);

// For the daemon: stops it once no run is left. It then keeps the lock until the process has
// exited, so that a new run waits, and starts a new daemon.
void stop_after_last_run(const std::filesystem::path& data_dir);

}  // namespace sluice::cli
