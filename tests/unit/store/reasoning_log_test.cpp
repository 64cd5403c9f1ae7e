#include "sluice/store/reasoning_log.hpp"

#include "support/basics.hpp"

namespace sluice::test {
namespace {

namespace fs = std::filesystem;
using store::ReasoningLog;

constexpr WallTime start(1000h);

ReasoningRecord record(std::uint64_t handle, WallTime expires = start + 1h) {
  return {"ada", handle, ~handle, expires, {"reasoning", R"(a \"b\")", "{\n}", "signature"}};
}

std::vector<ReasoningRecord> replayed(const TempFolder& folder, WallTime now = start) {
  std::vector<ReasoningRecord> records;
  ReasoningLog(folder.path()).replay(now, [&](ReasoningRecord one) { records.push_back(std::move(one)); });
  return records;
}

TEST(ReasoningLog, ATornRecordSpoilsNoOther) {
  const TempFolder folder;
  const fs::path file = folder.path() / "reasoning.log";
  for (const std::uint64_t handle : {1U, 2U, 3U}) {
    ReasoningLog(folder.path()).append(record(handle), start);
    if (handle == 2) fs::resize_file(file, fs::file_size(file) - 3);
  }
  EXPECT_EQ(replayed(folder), (std::vector{record(1), record(3)}));
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST(ReasoningLog, KeepsTheNewestWithinItsBound) {
  const TempFolder folder;
  ReasoningLog log(folder.path(), 1000);
  for (std::uint64_t handle = 0; handle < 100; ++handle) log.append(record(handle), start);
  std::uintmax_t bytes = 0;
  for (const auto& file : fs::directory_iterator(folder.path())) bytes += file.file_size();
  EXPECT_LE(bytes, 2000);
  EXPECT_GT(bytes, 1000);
  EXPECT_EQ(replayed(folder).back(), record(99));
}

TEST(ReasoningLog, ExpiredRecordsLeaveTheDisk) {
  const TempFolder folder;
  ReasoningLog log(folder.path());
  for (const auto age : {0h, 1h, 2h}) log.append(record(1, start + age + 1h), start + age);
  EXPECT_EQ(replayed(folder).size(), 2);
  EXPECT_TRUE(replayed(folder, start + 3h).empty());
  EXPECT_TRUE(fs::is_empty(folder.path()));
}

TEST(ReasoningLog, WritesAgainOnceItCan) {
  const TempFolder folder;
  fs::remove(folder.path());
  ReasoningLog log(folder.path());
  log.append(record(1), start);
  fs::create_directory(folder.path());
  log.append(record(2), start);
  EXPECT_EQ(replayed(folder), std::vector{record(2)});
}

}  // namespace
}  // namespace sluice::test
