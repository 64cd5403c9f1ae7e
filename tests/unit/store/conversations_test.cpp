#include <algorithm>
#include <random>

#include "store_fixture.hpp"

namespace sluice::store {
namespace {

class ConversationTables : public Contract {
 protected:
  RequestRecord at(Duration after_noon, const std::string& agent, const std::string& parent = "") {
    RequestRecord record = request("r" + std::to_string(made_++));
    record.arrived += after_noon;
    record.caller.agent = agent;
    record.caller.parent = parent;
    record.caller.persona = parent.empty() ? "cline" : "cline-subagent";
    return record;
  }

  std::vector<Conversation> listed(ConversationQuery query = {}) const {
    std::vector<Conversation> found;
    query.most = 100;
    ledger_client().each_conversation(query, [&](const Conversation& one) { found.push_back(one); });
    return found;
  }

  const WallTime noon = calendar.start_of(day) + 12h;

 private:
  int made_ = 0;
};
IN_BOTH_FORMS(ConversationTables);

TEST_P(ConversationTables, SumSubagentsIntoTheirParentInAnyOrder) {
  std::vector records{at(0s, "main"), at(1min, "main"), at(2min, "helper", "main"), at(3min, "main")};
  records[3].dialect = "mcp";
  std::ranges::shuffle(records, std::mt19937(1));
  for (const RequestRecord& record : records) store({record});
  const Conversation expected{.id = "main",
                              .user = "ann",
                              .key = "laptop",
                              .workspace = "api",
                              .persona = "cline",
                              .started = noon,
                              .ended = noon + 2min,
                              .requests = 3,
                              .turns = 2,
                              .priced_cost = usd("3")};
  EXPECT_EQ(listed(), std::vector{expected});
}

TEST_P(ConversationTables, AreFoundByAnHourInWhichTheyWereActive) {
  store({at(0s, "early"), at(0s, "paused"), at(2h + 30min, "early"), at(4h, "paused"), at(3h, "late")});
  const auto found = listed({.since = noon + 2h, .until = noon + 3h});
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(found[0].id, "early");
  EXPECT_EQ(found[0].requests, 2);
}

TEST_P(ConversationTables, GiveTheirNewestRequestsWithinTheWindow) {
  const std::vector records{at(0s, "main"), at(1h, "other"), at(2h, "main"), at(3h, "helper", "main")};
  store(records);
  const auto within = [&](RequestWindow window) {
    return ledger_client().requests_of(listed({.id = "main"}).at(0), window);
  };
  for (const RequestWindow window : {RequestWindow{WallTime::max(), 2, 9}, {WallTime::max(), 9, 2}}) {
    EXPECT_EQ(within(window).requests, (std::vector{records[2], records[3]}));
    EXPECT_TRUE(within(window).has_earlier);
  }
  EXPECT_EQ(within({noon + 2h, 2, 2}).requests, std::vector{records[0]});
  EXPECT_FALSE(within({noon + 2h, 2, 2}).has_earlier);
}

TEST_P(ConversationTables, ExpireWithTheirLastRow) {
  store({at(0s, "old"), at(0s, "going on"), on(calendar.day_of(WallClock::now()), at(1h, "going on"))});
  expire();
  ASSERT_EQ(listed().size(), 1U);
  EXPECT_EQ(listed()[0].requests, 2);
}

}  // namespace
}  // namespace sluice::store
