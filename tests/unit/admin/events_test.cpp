#include "sluice/admin/events.hpp"

#include <gtest/gtest.h>

namespace sluice::admin {
namespace {

class Events : public testing::Test {
 protected:
  static Money dollars(std::int64_t number) { return Money::from_nanos(number * 1'000'000'000); }

  // It costs a dollar.
  RequestRecord& add(Duration arrived) {
    return requests.emplace_back(
        RequestRecord{.arrived = WallTime() + arrived,
                      .caller = {.agent = "main"},
                      .status = 200,
                      .outcome = "ok",
                      .attempts = {{.model = "big", .outcome = "ok", .cost = dollars(1)}}});
  }

  std::vector<std::string> told() const {
    std::vector<std::string> lines;
    for (const Event& event : find_events(requests)) lines.push_back(event.cost.display() + ' ' + event.text);
    return lines;
  }

  std::vector<RequestRecord> requests;
};

TEST_F(Events, APauseCostsItsMissOrItsRefreshes) {
  add(0s);
  add(4min);
  add(16min).cache_miss = {"expired", 400'000, dollars(2), true};
  add(20min).demand.operation = RequestRecord::refresh_operation;
  add(23min);
  EXPECT_EQ(told(), (std::vector<std::string>{
                        "$2.00 A pause of 12 min. The cache expired, so 400,000 tokens were paid for again.",
                        "$1.00 A pause of 7 min. Sluice refreshed the cache 1 time."}));
}

TEST_F(Events, APauseSaysThatASubagentWorkedInIt) {
  add(0s);
  add(1s).caller = {.persona = "unknown", .agent = "helper", .parent = "main"};
  add(10min);
  EXPECT_EQ(told().back(), "$0.00 A pause of 10 min, in which a subagent worked.");
}

TEST_F(Events, AStandingReasonDoesNotExplainAChangeOfModel) {
  for (const char* model : {"y", "z", "y", "other"}) {
    RequestRecord& request = add(0s);
    request.attempts[0].model = model;
    request.reasons.chain = "x\ny\nz\n";
    request.reasons.add_passed_over({"x", PassedOver::Reason::restriction});
  }
  requests[1].reasons.add_passed_over({"y", PassedOver::Reason::failed});
  requests[3].reasons = {.chain = "other\n"};
  EXPECT_EQ(told(), (std::vector<std::string>{"$0.00 y answered: x was restricted.",
                                              "$0.00 z took over from y: x was restricted; y failed.",
                                              "$0.00 y took over from z: the conversation returned to it.",
                                              "$0.00 other took over from y: the chain changed."}));
}

TEST_F(Events, ATitleOnAnotherModelIsNoChangeOfModel) {
  add(0s);
  RequestRecord& title = add(1s);
  title.caller.task = "summary";
  title.attempts[0].model = "small";
  add(2s).cache_miss = {"tools_changed", 1000, dollars(3)};
  EXPECT_EQ(told(),
            std::vector<std::string>{
                "$3.00 The cache missed, since the tools changed. 1,000 tokens were paid for again."});
}

TEST_F(Events, RefusalsInARowAreOneEventAndAPaidLostAttemptAnother) {
  for (const Duration arrived : {0s, 1s}) {
    RequestRecord& refused = add(arrived);
    refused.status = 402;
    refused.outcome = "budget_exceeded";
    refused.attempts.clear();
    refused.reasons.refusal = "The budget is spent.";
  }
  std::vector<AttemptRecord>& attempts = add(2s).attempts;
  attempts.insert(attempts.begin(), {.model = "big", .outcome = "reset", .cost = dollars(4)});
  attempts.insert(attempts.begin(), {.model = "free", .outcome = "HTTP 529", .cost = Money()});
  EXPECT_EQ(told(),
            (std::vector<std::string>{"$0.00 2 requests failed: budget exceeded. The budget is spent.",
                                      "$4.00 An attempt at big was paid for and lost (reset)."}));
}

}  // namespace
}  // namespace sluice::admin
