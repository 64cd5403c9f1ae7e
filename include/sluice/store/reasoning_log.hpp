#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>

#include "sluice/core/reasoning.hpp"

namespace sluice::store {

class File;

// Keeps reasoning state across restarts, in two private files of the data directory. Records are appended to
// the newer file; when that is full or its first record has expired, it replaces the older one. Losing
// records only lowers the quality of a running conversation, so a failure is logged and never thrown.
class ReasoningLog {
 public:
  static constexpr std::size_t default_file_size = std::size_t{16} << 20;

  explicit ReasoningLog(const std::filesystem::path& data_dir, std::size_t file_size = default_file_size);
  ReasoningLog(const ReasoningLog&) = delete;
  ReasoningLog& operator=(const ReasoningLog&) = delete;
  ~ReasoningLog();

  // Visits the intact, unexpired records, oldest first, and deletes a file that has none. Call it before any
  // append().
  void replay(WallTime now, const std::function<void(ReasoningRecord)>& visit);
  // May be called from any thread. The record reaches the operating system before this returns.
  void append(const ReasoningRecord& record, WallTime now);

 private:
  void report(std::string_view error);

  std::filesystem::path newer_;
  std::filesystem::path older_;
  std::size_t file_size_;
  std::mutex mutex_;
  std::unique_ptr<File> file_;
  WallTime first_expiry_ = WallTime::max();  // in the newer file
  bool has_logged_error_ = false;
};

}  // namespace sluice::store
