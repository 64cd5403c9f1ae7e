#include <algorithm>

#include "store_fixture.hpp"

// What the books promise about single requests. books_test.cpp and report_test.cpp have the rest.
namespace sluice::store {
namespace {

using Ids = std::vector<std::string>;

class Rows : public Contract {
 protected:
  // Each ends a second after the one before.
  std::vector<RequestRecord> series(int count) const {
    std::vector<RequestRecord> records;
    for (int i = 0; i < count; ++i) {
      records.push_back(request("r" + std::to_string(i)));
      records.back().arrived += i * 1s;
    }
    return records;
  }

  static Ids ids_of(const SearchResult& found) {
    Ids ids;
    ids.reserve(found.requests.size());
    for (const RequestRecord& each : found.requests) ids.push_back(each.id);
    return ids;
  }
};
IN_BOTH_FORMS(Rows);

TEST_P(Rows, ComeBackAsTheyWereRecorded) {
  RequestRecord full = request("full", {attempt("first", {9, 3, 2, 1, 7, 4}, "1.5"),
                                        {.model = "本地", .day = day, .usage = {.input = 70}},
                                        attempt("last", {.output = 5}, "2")});
  full.caller = {"k", "o'neil", "a\\b", true, "roo-code", "edit", "$1 ?"};
  full.attempts[0].estimated = full.attempts[1].hedge = full.streamed = true;
  full.attempts[1].started = full.attempts[2].waited = full.attempts[2].took = 3ns;
  full.first_output = full.waited = full.took = 1500ms;
  full.demand = {"converse", 12, 4096, 2, "a, b", "relay", true};
  full.cache_miss = {"expired", 5000, usd("0.1")};
  full.loop_repeats = 4;
  full.reasons = {.chain = "first\n本地", .waited_for = "a slot", .refusal = "No.", .retry_after = 3s};
  full.reasons.add_passed_over({"本地", PassedOver::Reason::failed, "HTTP 529"});
  full.context = {{1, 2, 3, 4, 5, 6}, true};
  add_tool_size(full.context.called, "读", 5, 2);
  add_tool_size(full.context.offered, "Bash", 2);
  full.attempts[0].error = full.attempts[2].error = "It broke.";
  const std::vector records{request("refused", {}), full};
  store(records);
  EXPECT_EQ(stored(), records);
}

TEST_P(Rows, KeepTheirOrderOverManyBatches) {
  const auto records = series(2001);
  store(records);
  EXPECT_TRUE(stored() == records);
  std::size_t rows = 0;
  EXPECT_EQ(ledger_client()
                .report({.by = {ReportKey::request}}, [&](const ReportRow&) { ++rows; })
                .total.priced_cost,
            usd("2001"));
  EXPECT_EQ(rows, records.size());
}

TEST_P(Rows, AreFoundByNameTextAndKind) {
  auto records = series(4);
  records[0].caller.user = "Bob_100%";
  records[1].outcome = "upstream_failed";
  records[2].attempts.insert(records[2].attempts.begin(), {.day = day, .hedge = true});
  records[3].caller.user = "Bobx100";
  store(records);
  LedgerClient opened = ledger_client();
  EXPECT_EQ(ids_of(opened.search({.equal = {{ReportKey::user, "ann"}}})), (Ids{"r2", "r1"}));
  EXPECT_EQ(ids_of(opened.search({.text = "bOB_"})), Ids{"r0"});
  EXPECT_EQ(ids_of(opened.search({.text = "\xff'"})), Ids{});
  EXPECT_EQ(ids_of(opened.search({.kind = RequestKind::failed, .day = day})), Ids{"r1"});
  EXPECT_EQ(opened.search({.kind = RequestKind::hedged}).requests, std::vector{records[2]});
}

TEST_P(Rows, AreFoundByStatusBadgeAndEarlierAttempt) {
  auto records = series(4);
  records[0].status = 429;
  records[0].outcome = "rate_limit_exceeded";
  records[1].attempts.insert(records[1].attempts.begin(),
                             {.model = "flaky", .outcome = "HTTP 529", .day = day});
  records[2].loop_repeats = 7;
  records[3].cache_miss.cause = "expired";
  store(records);
  const auto found = [&](const char* text) { return ids_of(ledger_client().search({.text = text})); };
  for (const char* text : {"429", "Rate limit"}) EXPECT_EQ(found(text), Ids{"r0"}) << text;
  for (const char* text : {"flaky", "529", "2 attempts"}) EXPECT_EQ(found(text), Ids{"r1"}) << text;
  EXPECT_EQ(found("LOOP ×7"), Ids{"r2"});
  EXPECT_EQ(found("cache miss"), Ids{"r3"});
}

TEST_P(Rows, AreFoundInEitherCaseOfAnyScript) {
  auto records = series(3);
  records[0].caller.user = "Émile";
  records[1].caller.user = "Οδυσσεύς";
  records[2].caller.user = R"(é[*?].\^(本𠮷)";
  store(records);
  const auto found = [&](const char* text) { return ids_of(ledger_client().search({.text = text})); };
  EXPECT_EQ(found("éMILE"), Ids{"r0"});
  EXPECT_EQ(found("ΟΔΥΣΣΕΎΣ"), Ids{"r1"});
  EXPECT_EQ(found(R"(É[*?].\^(本𠮷)"), Ids{"r2"});
  for (const char* text : {"é*", "é?", "é.", "é%", "é_"}) EXPECT_EQ(found(text), Ids{}) << text;
}

TEST_P(Rows, AreChosenByTheirArrival) {
  const auto records = series(3);
  store(records);
  const Arrivals second{records[1].arrived, records[2].arrived};
  EXPECT_EQ(ids_of(ledger_client().search({.since = day, .arrivals = second})), Ids{"r1"});
  EXPECT_EQ(
      ledger_client().report({.since_time = second.since, .until_time = second.until}, {}).total.requests, 1);
}

TEST_P(Rows, CountTheirEarlierAttemptsInLoopsAndRecentUse) {
  RequestRecord looping = request(
      "r", {attempt("broken", {.output = 1'000'000}, "0.19"), attempt("big", {.output = 1'000'000}, "0.06")});
  looping.loop_repeats = 5;
  store({looping});
  EXPECT_EQ(ledger_client().loops(day, day, 10).at(0).cost, usd("0.25"));
  const auto recent = ledger_client().usage_since(looping.arrived).by_model_and_workspace;
  EXPECT_EQ(recent.at("broken").at("api").cost, usd("0.19"));
  EXPECT_EQ(recent.at("broken").at("api").requests, 0);
}

TEST_P(Rows, AreSearchedABoundedNumberAtATime) {
  const auto records = series(5);
  store(records);
  LedgerClient opened = ledger_client();
  const SearchResult first = opened.search({.most_read = 3});
  EXPECT_EQ(ids_of(first), (Ids{"r4", "r3", "r2"}));
  EXPECT_EQ(first.searched_to, records[2].arrived);
  const SearchResult second = opened.search({.before = first.next, .most_found = 1});
  EXPECT_EQ(ids_of(second), Ids{"r1"});
  const SearchResult last = opened.search({.before = second.next});
  EXPECT_EQ(ids_of(last), Ids{"r0"});
  EXPECT_EQ(last.next, std::nullopt);
}

TEST_P(Rows, AreSummedForOneNameInParts) {
  auto records = series(3);
  records[0].caller.user = "bob";
  store(records);
  for (const ReportKey other : {ReportKey::day, ReportKey::request}) {
    const ReportQuery query{.by = {ReportKey::user, other}, .only = {{ReportKey::user, "ann"}}};
    const auto is_anns = [](const ReportRow& part) { EXPECT_EQ(part.keys[0], "ann"); };
    EXPECT_EQ(ledger_client().report_unmerged(query, is_anns).total.priced_cost, usd("2"));
  }
}

TEST_P(Rows, ShowLoopsAndRecentUse) {
  EXPECT_FALSE(ledger_client().has_traffic());
  auto records = series(4);
  records[0].loop_repeats = 3;
  records[1].loop_repeats = 5;
  records[3].dialect = "mcp";
  store(records);
  LedgerClient opened = ledger_client();
  EXPECT_TRUE(opened.has_traffic());
  const FlaggedLoop loop = opened.loops(day, day, 10).at(0);
  EXPECT_EQ(std::tuple(loop.user, loop.repeats, loop.requests, loop.cost.exact()),
            std::tuple("ann", 5, 2, "2"));
  const auto recent = opened.usage_since(records[1].arrived).by_model_and_workspace;
  EXPECT_EQ(recent.size(), 1);
  EXPECT_EQ(recent.at("big").at("api").cost, usd("2"));
}

TEST_P(Rows, ExpireAndLeaveTheirTotals) {
  RequestRecord fresh = on(calendar.day_of(WallClock::now()), request("fresh"));
  fresh.arrived = WallClock::now();
  store({request("old"), fresh});
  expire();
  EXPECT_EQ(stored(), std::vector{fresh});
  EXPECT_EQ(ledger_client().detail_since(), day + std::chrono::days(1));
  Ids names;
  ledger_client().report({.by = {ReportKey::request}},
                         [&](const ReportRow& row) { names.push_back(row.keys[0]); });
  EXPECT_EQ(names, (Ids{std::string(expired_name), "fresh"}));
}

}  // namespace
}  // namespace sluice::store
