#include "sluice/admin/readings.hpp"

#include <sqlite3.h>

#include "sluice/admin/budgets.hpp"
#include "sluice/config/load.hpp"
#include "support/basics.hpp"
#include "unit/store/store_fixture.hpp"

namespace sluice::admin {
namespace {

using std::chrono::days;
using store::usd;
using test::Parsed;
using Ids = std::vector<std::string>;

class Readings : public store::StoreTest {
 protected:
  Parsed spend(std::string_view query = "") {
    auto open = ledger_client();
    return Parsed(spend_json({config, open, noon}, query));
  }

  Ids found(std::string_view query) {
    auto open = ledger_client();
    const Parsed page(requests_json({config, open, noon}, query));
    Ids ids;
    for (const wire::Json request : page["requests"]) ids.push_back(request["id"].text());
    return ids;
  }

  std::optional<WallTime> runs_out(std::string_view spent, WallTime now) const {
    const std::array tabs{limits::AccountTotals{"user:ci", {.day = day, .today = usd(spent)}}};
    return budgets_of(config, {}, tabs, now).at(0).runs_out;
  }

  const config::Config config =
      *config::load_text(R"(
timezone: UTC
providers: {relay: {base_url: "http://127.0.0.1:1"}}
models: {big: {provider: relay, price: {input: 1, output: 10, long_context: {above: 1000, input: 2, output: 20}}}}
users: {ci: {limits: {daily_usd: 12}}}
)",
                         scratch / "sluice.yaml", {.environment = {{"HOME", scratch}}});
  const WallTime midnight = calendar.start_of(day);
  const WallTime noon = midnight + 12h;
};

TEST_F(Readings, ABudgetRunsOutAtItsPeriodsPaceUnlessItRenewsFirst) {
  EXPECT_EQ(runs_out("8", noon), noon + 6h);
  EXPECT_EQ(runs_out("5", noon), std::nullopt);
  EXPECT_EQ(runs_out("0", noon), std::nullopt);
  EXPECT_EQ(runs_out("13", noon), noon);
  EXPECT_EQ(runs_out("0.25", midnight + 1s), std::nullopt);
  EXPECT_EQ(runs_out("13", noon + days(1)), std::nullopt);
}

TEST_F(Readings, SpendFallsOnItsOwnDays) {
  store({on(day - days(20), request("last month")), on(day - days(2), request("earlier")), request("1"),
         request("2")});
  const Parsed three = spend("since=3d");
  EXPECT_EQ(three["days"].raw(), R"(["2024-11-13","2024-11-14","2024-11-15"])");
  EXPECT_EQ(three["by"]["model"].first()["daily_usd"].raw(), "[1,0,2]");
  EXPECT_EQ(three["today"]["cost_usd"].raw(), "2");
  EXPECT_EQ(three["this_month"]["cost_usd"].raw(), "3");
  EXPECT_NEAR(three["month_forecast_usd"].number().value(), 3 * 30 / 14.5, 1e-6);
  EXPECT_EQ(spend("month=2024-10")["this_month"]["cost_usd"].raw(), "3");
  EXPECT_EQ(spend("month=2024-10")["total"]["cost_usd"].raw(), "1");
}

TEST_F(Readings, APeriodMayBeginAndEndAtATimeOfDay) {
  std::vector requests{request("before"), request("first"), request("after"),
                       on(day + days(1), request("overnight"))};
  requests[0].arrived = noon - 1ms;
  requests[1].arrived = noon;
  requests[2].arrived = noon + 1h;
  requests[3].arrived = midnight + 24h - 1s;
  for (RequestRecord& each : requests) each.loop_repeats = 5;
  store(requests);
  const std::string hour = "since=2024-11-15T12&until=2024-11-15T13";
  EXPECT_EQ(found(hour), Ids{"first"});
  const Parsed read = spend(hour);
  EXPECT_EQ(read["total"]["cost_usd"].raw(), "1");
  EXPECT_EQ(read["loops"].first()["cost_usd"].raw(), "1");
  EXPECT_EQ(read["today"]["cost_usd"].raw(), "3");

  const std::string evening = "since=2024-11-15T23&until=2024-11-16T00";
  EXPECT_EQ(found(evening), Ids{"overnight"});
  EXPECT_EQ(spend(evening)["by"]["model"].first()["daily_usd"].raw(), "[1]");
  EXPECT_EQ(found("since=2024-11-16"), Ids{"overnight"});
  EXPECT_EQ(found("month=2024-10"), Ids{});
}

TEST_F(Readings, NamesPastTheBoundStillAddUp) {
  std::vector<RequestRecord> requests;
  for (int i = 0; i < 5200; ++i)
    requests.emplace_back(request(std::to_string(i))).caller.workspace = std::to_string(i);
  store(requests);
  const Parsed read = spend("since=1d");
  const wire::Json shares = read["by"]["workspace"];
  EXPECT_EQ(std::ranges::distance(shares), 101);
  EXPECT_EQ(shares.last()["name"].raw(), "null");
  EXPECT_EQ(shares.last()["cost_usd"].raw(), "5100");
  EXPECT_EQ(shares.last()["daily_usd"].raw(), "[5100]");
}

TEST_F(Readings, ALargePeriodIsNeverReadRowByRow) {
  store({request("long", {attempt("big", {.input = 1'000'000}, "10")})});
  EXPECT_EQ(spend("baseline=big")["total"]["baseline_usd"].raw(), "2");

  sqlite3* database = nullptr;
  sqlite3_open((dir / "ledger.db").c_str(), &database);
  EXPECT_EQ(sqlite3_exec(database, "UPDATE daily_totals SET requests = 100001", {}, {}, {}), SQLITE_OK);
  sqlite3_close(database);
  const Parsed large = spend("baseline=big");
  EXPECT_EQ(large["total"]["baseline_usd"].raw(), "1");
  EXPECT_TRUE(large["baseline"]["is_exact"].is_false());
  auto open = ledger_client();
  EXPECT_THROW(report_text(open, calendar, plan_report(config, report_terms("by=agent"), noon)), BadInput);
  EXPECT_EQ(spend("since=2024-11-15T00")["total"]["requests"].raw(), "1");
}

TEST_F(Readings, MissesAreSummedByCauseAndLoopsByConversation) {
  std::vector requests{request("1"), request("2"), request("3"), on(day - days(40), request("4"))};
  requests[0].cache_miss = requests[1].cache_miss = {"expired", 1000, usd("0.25")};
  requests[2].cache_miss = {"tools_changed", 9000, usd("0.75")};
  for (std::int64_t repeats = 5; RequestRecord & each : std::span(requests).subspan(1))
    each.loop_repeats = repeats++;
  store(requests);
  const Parsed read = spend();
  EXPECT_EQ(read["cache_misses"].raw(),
            R"([{"cause":"tools_changed","requests":1,"tokens":9000,"cost_usd":0.75,)"
            R"("after_pause":{"requests":0,"tokens":0,"cost_usd":0}},)"
            R"({"cause":"expired","requests":2,"tokens":2000,"cost_usd":0.5,)"
            R"("after_pause":{"requests":0,"tokens":0,"cost_usd":0}}])");
  EXPECT_EQ(read["loops"].raw(),
            R"([{"agent":"main","workspace":"api","user":"ann","persona":"","repeats":6,)"
            R"("requests":2,"cost_usd":2,"last_seen":"2024-11-15T12:00:00.000Z"}])");
}

TEST_F(Readings, EachFilterFindsItsRequests) {
  const AttemptRecord answer = attempt("big", {}, "1");
  AttemptRecord hedge = answer;
  hedge.hedge = true;
  std::vector requests{on(day - days(1), request("old")),    request("failed"),
                       request("retried", {answer, answer}), request("lost", {hedge, answer}),
                       request("won", {answer, hedge}),      request("tool", {})};
  requests[0].caller.workspace = "100% Done";
  requests[1].outcome = "truncated";
  requests[1].cache_miss.cause = "expired";
  requests[2].loop_repeats = 5;
  requests[5].dialect = "mcp";
  store(requests);
  EXPECT_EQ(found("limit=2"), (Ids{"tool", "won"}));
  EXPECT_EQ(found("only=failed"), Ids{"failed"});
  EXPECT_EQ(found("only=retried"), (Ids{"won", "lost", "retried"}));
  EXPECT_EQ(found("only=hedged"), (Ids{"won", "lost"}));
  EXPECT_EQ(found("only=loop"), Ids{"retried"});
  EXPECT_EQ(found("only=tool"), Ids{"tool"});
  EXPECT_EQ(found("only=cache_miss&cache_miss=expired&model=big"), Ids{"failed"});
  EXPECT_EQ(found("day=2024-11-14"), Ids{"old"});
  EXPECT_EQ(found("day=2024-11-01"), Ids{});
  EXPECT_EQ(found("text=%25+done"), Ids{"old"});
  EXPECT_EQ(found("text=_"), Ids{});
  EXPECT_EQ(found("workspace='+OR+1--"), Ids{});
}

TEST_F(Readings, BoundedPagesTogetherHoldEachMatchOnce) {
  std::vector<RequestRecord> requests;
  Ids failed;
  for (int i = 0; i < 40; ++i) {
    requests.push_back(request(std::to_string(i)));
    if (i >= 6 && i % 13 != 0) continue;
    requests.back().outcome = "truncated";
    failed.insert(failed.begin(), requests.back().id);
  }
  store(requests);
  store::Search search{.kind = store::RequestKind::failed, .most_found = 2, .most_read = 5};
  Ids seen;
  int empty_pages = 0;
  do {
    const store::SearchResult page = ledger_client().search(search);
    for (const RequestRecord& each : page.requests) seen.push_back(each.id);
    empty_pages += page.requests.empty() ? 1 : 0;
    search.before = page.next;
  } while (search.before);
  EXPECT_EQ(seen, failed);
  EXPECT_GT(empty_pages, 0);
}

}  // namespace
}  // namespace sluice::admin
