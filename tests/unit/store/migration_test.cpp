#include <fcntl.h>
#include <sqlite3.h>
#include <sys/file.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "sluice/core/text.hpp"
#include "store_fixture.hpp"

namespace sluice::store {
namespace {

namespace fs = std::filesystem;

// A directory whose daemon, of version 1, was killed. The database has a request that fell back and the note
// of one in flight. The journal has one more of each.
class VersionOne : public StoreTest {
 protected:
  VersionOne() {
    const fs::path image = fs::path(SLUICE_SOURCE_DIR) / "tests/unit/store/version_1";
    fs::create_directory(dir);
    fs::copy(image / "journal-00000001", dir);
    const std::string dump = (std::ostringstream() << std::ifstream(image / "ledger.sql").rdbuf()).str();
    sqlite3* database = nullptr;
    sqlite3_open((dir / "ledger.db").c_str(), &database);
    EXPECT_EQ(sqlite3_exec(database, dump.c_str(), nullptr, nullptr, nullptr), SQLITE_OK);
    sqlite3_close(database);
  }
};

TEST_F(VersionOne, OpensWhole) {
  const std::vector<RequestRecord> records = stored();
  std::vector<std::string> stories;
  Money cost;
  for (const RequestRecord& record : records) {
    std::string& story = stories.emplace_back(record.caller.user);
    for (const AttemptRecord& each : record.attempts) {
      story += ", " + each.model + " " + each.outcome;
      cost += each.cost.value();
      EXPECT_EQ(each.started, 0s);
    }
    EXPECT_EQ(record.demand, Demand{});
    EXPECT_EQ(record.cache_miss, CacheMiss{});
  }
  EXPECT_EQ(stories, (std::vector<std::string>{"ann, down HTTP 529 overloaded_error, up ok",
                                               "ann, down HTTP 529 overloaded_error, up ok",
                                               "ann, up interrupted", "ann, up interrupted"}));
  EXPECT_EQ(records.at(1).attempts.back().cost, usd("0.002"));
  EXPECT_EQ(total().requests, 4);
  EXPECT_EQ(total().priced_cost, cost);

  const Access access = ledger_client().access(records.front().day);
  EXPECT_EQ(static_cast<const KeyTerms&>(access.keys.at(0)),
            (KeyTerms{"laptop", "ann", "api", {"up", "down"}, {"inference"}}));
  EXPECT_EQ(access.grants, (std::vector<Grant>{{"workspace:api", usd("5"), records.front().day}}));
  EXPECT_EQ(ledger_client().grants(Day(), records.front().day).at(0).made, std::nullopt);
}

TEST_F(VersionOne, TakesNewRows) {
  RequestRecord fresh = request("fresh");
  fresh.cache_miss = {"expired", 5000, usd("0.1")};
  store({fresh});
  EXPECT_EQ(stored().back(), fresh);
  EXPECT_EQ(total().requests, 5);
  EXPECT_EQ(total().missed_tokens, 5000);
}

TEST_F(VersionOne, IsNotMigratedUnderItsDaemon) {
  const int lock = open((dir / "daemon.lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  ASSERT_EQ(flock(lock, LOCK_EX), 0);
  EXPECT_TRUE(contains(error_of([&] { ledger_client(); }), "an older Sluice is running"));
  close(lock);
  EXPECT_EQ(total().requests, 4);
}

}  // namespace
}  // namespace sluice::store
