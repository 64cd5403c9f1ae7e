#include "sluice/replay/replay.hpp"

#include <fmt/format.h>

#include <sstream>

#include "../config/loaded.hpp"
#include "../store/store_fixture.hpp"

namespace sluice::replay {
namespace {

using std::chrono::days;
using store::usd;
using test::has;

// A request costs $1 on a, $0.10 on b and $0.01 on c. Its worst case is the same.
constexpr Usage usual{.input = 1000, .output = 1000};

std::string policy(std::string_view chain = "a, b", std::string_view more = "", std::string_view of_a = "") {
  return fmt::format(R"(timezone: UTC
providers: {{p: {{base_url: p.example}}}}
models:
  a: {{provider: p, price: {{input: 500, cached_input: 50, output: 500}}, {}}}
  b: {{provider: p, price: {{input: 50, cached_input: 5, output: 50}}}}
  c: {{provider: p, price: {{input: 5, output: 5}}}}
routes: [{{name: main, match: {{model: auto}}, chain: [{}]}}]
{}
)",
                     of_a, chain, more);
}

std::string budget(std::string_view limits, std::string_view more = "") {
  return fmt::format("users: {{ann: {{limits: {{{}}}, {}}}}}", limits, more);
}

class Replay : public store::StoreTest {
 protected:
  AttemptRecord call(const std::string& model, std::string outcome = "ok", Usage usage = usual) const {
    const Rates rates = prices.catalogue.find(model)->price->card.rates;
    return {.model = model,
            .provider = "p",
            .outcome = std::move(outcome),
            .took = 10s,
            .usage = usage,
            .rates = rates,
            .cost = cost_of(usage, rates)};
  }
  AttemptRecord failure(const std::string& model) const { return call(model, "HTTP 529", {}); }

  // Each has a conversation of its own. Attempts with no start follow one another.
  RequestRecord& add(Duration after_noon, std::vector<AttemptRecord> attempts) {
    RequestRecord& row = rows.emplace_back(request(std::to_string(++count), std::move(attempts)));
    row.arrived += after_noon;
    row.caller.agent = row.id;
    row.asked_model = "auto";
    row.route = "main";
    row.demand = {.operation = "converse", .estimated_input = 1000, .output_cap = 1000};
    for (AttemptRecord& each : row.attempts) {
      if (!each.hedge) each.started = row.took + each.waited;
      row.took = each.started + each.took;
      row.waited += each.waited;
      each.day = calendar.day_of(row.arrived + row.took);
    }
    row.day = calendar.day_of(row.arrived + row.took);
    return row;
  }

  config::Config current() const {
    config::Config config;
    config.calendar = calendar;
    return config;
  }
  Comparison under(const std::string& yaml, const Period& period = {}) {
    store(std::exchange(rows, {}));
    store::LedgerClient opened = ledger_client();
    return compare(opened, current(), period, test::loaded(yaml));
  }
  std::string cost(const std::string& yaml, const Period& period = {}) {
    return under(yaml, period).replayed.total.priced_cost.exact();
  }
  void expect_as_recorded(const std::string& yaml, const Period& period = {}) {
    const Comparison same = under(yaml, period);
    EXPECT_EQ(same.replayed.total.priced_cost.exact(), same.actual.total.priced_cost.exact());
    EXPECT_EQ(same.replayed.models, same.actual.models);
    EXPECT_EQ(same.replayed.outcomes, same.actual.outcomes);
    EXPECT_EQ(same.replayed.waited, same.actual.waited);
  }

  const config::Config prices = test::loaded(policy());
  std::vector<RequestRecord> rows;
  int count = 0;
};

TEST_F(Replay, AnotherModelGetsTheSameTokensAndAColdCache) {
  add(0s, {call("a", "ok", {.input = 1000, .cached = 800, .output = 1000})});
  add(1s, {call("a")}).dialect = "mcp";
  expect_as_recorded(policy());
  const Comparison moved = under(policy("b, a"));
  EXPECT_EQ(moved.actual.total.priced_cost, usd("0.64"));
  EXPECT_EQ(moved.replayed.models.of("b").priced_cost, usd("0.1"));
  EXPECT_EQ(moved.cold_cache_cost, usd("0.036"));
  EXPECT_EQ(moved.moved, 1);
}

TEST_F(Replay, AModelThatFailedFailsAgain) {
  AttemptRecord retry = call("a");
  retry.waited = 200ms;
  add(0s, {call("a", "timeout: no output in 10s", {.input = 1000}), call("b")});
  add(1h, {failure("a"), failure("b"), retry});
  expect_as_recorded(policy());
  EXPECT_EQ(cost(policy("a, c")), "0.52");
  EXPECT_EQ(cost(policy("c, a, b")), "0.02");
  EXPECT_EQ(under(policy("a")).replayed.outcomes.of("upstream_failed"), 1);
  EXPECT_EQ(under(policy("a", "defaults: {retries: 0}")).replayed.outcomes.of("upstream_failed"), 2);
}

TEST_F(Replay, APeriodMayEndAtATimeOfDay) {
  add(0s, {call("a")});
  add(30s, {call("a")});
  EXPECT_EQ(under(policy(), {.until_time = calendar.start_of(day) + 12h + 30s}).actual.total.requests, 1);
}

TEST_F(Replay, AModelIsPassedOverOnlyWhileItWasFailing) {
  add(0s, {failure("a"), call("b")});
  add(30s, {call("b")});
  expect_as_recorded(policy());
  expect_as_recorded(policy(), {.since_time = calendar.start_of(day) + 12h + 20s});
  add(1min, {call("a")});
  add(2min, {call("b")});
  EXPECT_EQ(cost(policy()), "2.2");
}

TEST_F(Replay, AConversationStaysOnItsFallbackAsItDid) {
  add(11h, {failure("a"), call("b")}).caller.agent = "long";
  add(11h + 1min, {call("a")});
  for (const Duration later : {11h + 2min, 12h + 30min}) add(later, {call("b")}).caller.agent = "long";
  add(13h, {call("a")}).caller.agent = "long";
  expect_as_recorded(policy());
  expect_as_recorded(policy(), {.since = day + days(1)});
  EXPECT_EQ(cost(policy("a, b", "defaults: {return_after: 0s}")), "4.1");
  EXPECT_EQ(cost(policy("c, b")), "0.05");
}

TEST_F(Replay, AToolLoopThatALimitMovesStaysUntilReturnAfter) {
  add(0s, {call("a")});
  for (const Duration later : {1s, 60s, 600s}) {
    RequestRecord& turn = add(later, {call("a")});
    turn.caller.agent = "loop";
    turn.finish = "tool_calls";
  }
  EXPECT_EQ(cost(policy("a, b", "", "limits: {concurrency: 1}")), "2.2");
}

TEST_F(Replay, HedgesRunAsRecordedWhereThePolicyAllowsThem) {
  AttemptRecord slow = call("a", "cancelled: another model answered first", {.input = 1000});
  slow.took = 3s;
  AttemptRecord winner = call("b");
  winner.started = 2s;
  winner.hedge = true;
  add(0s, {slow, winner});
  AttemptRecord loser = call("b", slow.outcome, {.input = 1000});
  loser.started = 2s;
  loser.took = 1s;
  loser.hedge = true;
  add(1h, {loser, call("a")}).attempts.back().started = 0s;

  const std::string hedging = "defaults: {hedge_after: 2s}\n";
  expect_as_recorded(policy("a, b", hedging));
  EXPECT_EQ(cost(policy("a, b", hedging)), "1.65");
  EXPECT_EQ(cost(policy()), "2");
  EXPECT_EQ(cost(policy("a, b", hedging + budget("concurrency: 1"))), "2");
}

TEST_F(Replay, RequestsQueueInTheOrderTheyArrived) {
  for (const Duration later : {4s, 3s, 2s, 1s, 0s}) add(later, {call("a")});
  const Comparison queued = under(policy("a", "", "limits: {concurrency: 1}"));
  EXPECT_EQ(queued.replayed.outcomes.of("ok"), 4);
  EXPECT_EQ(queued.refused_by.of("model:a has a concurrency of 1"), 1);
  EXPECT_EQ(queued.replayed.delayed, 4);
  EXPECT_EQ(std::chrono::floor<std::chrono::seconds>(queued.replayed.waited), 9s + 18s + 27s + 30s);

  EXPECT_EQ(cost(policy("a, b", "", "limits: {concurrency: 1}")), "1.4");
  EXPECT_EQ(cost(policy("a, b", "defaults: {patience: 20s}", "limits: {concurrency: 1}")), "3.2");
  EXPECT_EQ(under(policy("a", "", "limits: {rate: 6/min, burst: 2}")).replayed.longest_wait, 26s);
}

TEST_F(Replay, ARaceForASlotEndsAsItDidUntilThePolicyMakesADifference) {
  const auto after = [](Duration waited, AttemptRecord attempt) {
    attempt.waited = waited;
    return attempt;
  };
  // By their rows' times the second request was ahead of the third, which got the slot all the same.
  add(0s, {call("a")});
  add(6s, {after(5s, call("b", "ok", {.output = 10}))});
  add(6s + 50us, {after(4s, call("a"))});
  const std::string_view one_slot = "limits: {concurrency: 1}";
  expect_as_recorded(policy("a, b", "", one_slot));
  EXPECT_EQ(cost(policy("a, b", "", "limits: {concurrency: 2}")), "2.005");
  EXPECT_EQ(cost(policy("a, b", "defaults: {patience: 20s}", one_slot)), "2.005");
  EXPECT_EQ(cost(policy("a, b", "defaults: {patience: 1s}", one_slot)), "1.1005");
}

TEST_F(Replay, BudgetsRunOutOverdrawAndRenewAtThePolicysMidnight) {
  for (const Duration later : {0h, 1h, 2h, 5h, 13h}) add(later, {call("a")});
  const Comparison refused = under(policy("a", budget("daily_usd: 2")));
  EXPECT_EQ(refused.replayed.total.priced_cost, usd("3"));
  EXPECT_EQ(refused.refused_by.of("user:ann has spent its daily_usd"), 2);
  EXPECT_EQ(cost(policy("a", budget("daily_usd: 2", "over_budget: [b], over_budget_usd: 0.1"))), "3.1");
  EXPECT_EQ(cost(policy("a, b", "", "limits: {daily_usd: 2}")), "3.2");
  std::string in_shanghai = policy("a", budget("daily_usd: 2"));
  replace_all(in_shanghai, "UTC", "Asia/Shanghai");
  EXPECT_EQ(cost(in_shanghai), "4");
}

TEST_F(Replay, BudgetsBeginWithWhatWasSpentAndGrantedBefore) {
  for (const Duration later : {-48h, -24h, 0h, 1h, 2h, 3h}) add(later, {call("a")});
  const std::string monthly = policy("a", budget("monthly_usd: 4"));
  EXPECT_EQ(cost(monthly, {.since = day}), "2");
  EXPECT_EQ(cost(monthly, {.since_time = calendar.start_of(day) + 13h}), "1");
  ledger_client(store::LedgerClient::Intent::write)
      .grant({"user:ann", usd("1"), day - days(1)}, {WallClock::now()});
  EXPECT_EQ(cost(monthly, {.since = day}), "3");
  EXPECT_EQ(cost(policy("a", budget("daily_usd: 2")), {.since = day}), "2");
}

TEST_F(Replay, ABudgetMayRunOutDuringABackOff) {
  AttemptRecord overdrawn = call("b");
  overdrawn.waited = 20s;
  add(0s, {failure("a"), overdrawn});
  add(15s, {call("a")});
  expect_as_recorded(policy("a", budget("daily_usd: 1", "over_budget: [b]")));
}

TEST_F(Replay, ALongRunTellsItsProgressAndLosesNoRow) {
  for (int i = 0; i < 5000; ++i) add(i * 1s, {call("a")});
  store(rows);
  store::LedgerClient opened = ledger_client();
  std::vector<std::int64_t> told;
  const Comparison result = compare(opened, current(), {}, test::loaded(policy("c")),
                                    [&](std::int64_t done, std::int64_t total) { told = {done, total}; });
  EXPECT_EQ(result.replayed.total.priced_cost, usd("50"));
  EXPECT_EQ(told, (std::vector<std::int64_t>{4096, 5000}));
}

TEST_F(Replay, ARefusedRequestIsAdmittedAtNoCost) {
  add(0s, {call("a")});
  add(1min, {}).outcome = "budget_exceeded";
  add(2min, {}).outcome = "invalid_request";
  expect_as_recorded(policy("a", budget("daily_usd: 1")));
  const Comparison roomy = under(policy("a"));
  EXPECT_EQ(roomy.replayed.outcomes.of("admitted"), 1);
  EXPECT_EQ(roomy.replayed.outcomes.of("invalid_request"), 1);
  EXPECT_EQ(roomy.replayed.total.priced_cost, usd("1"));
}

TEST_F(Replay, RoutingIsGivenWhatTheRequestGaveIt) {
  add(0s, {call("c")}).demand.failover_chain = "c, a";
  add(1s, {call("b")}).route = "ni*";
  add(2s, {call("a")}).route = "night";
  std::string by_header = policy();
  replace_all(by_header, "routes: [",
              R"(routes: [{name: "ni*", match: {header: {X-Shift: late}}, chain: [b]}, )");
  expect_as_recorded(by_header);
  EXPECT_EQ(under(policy("a", "keys: [{name: laptop, key: sk-0123456789abcdef, models: [b]}]"))
                .replayed.outcomes.of("forbidden"),
            3);
}

TEST_F(Replay, SkipsAModelWhoseWindowIsTooSmall) {
  add(0s, {call("b", "ok", {.input = 5000})});
  EXPECT_EQ(cost(policy("a, b", "", "context_window: 4000")), "0.25");
  EXPECT_EQ(under(policy("a", "", "context_window: 4000")).replayed.outcomes.of("context_length_exceeded"),
            1);
}

TEST_F(Replay, SaysWhatItLacks) {
  add(0s, {call("a")}).demand = {};
  std::string unpriced = policy("c");
  replace_all(unpriced, ", price: {input: 5, output: 5}", "");
  std::ostringstream json;
  write_json(json, under(unpriced));
  EXPECT_EQ(test::Parsed(json.str())["replayed"]["cost_usd"].raw(), "null");
  EXPECT_TRUE(has(json.str(), "Rows from an older Sluice (1)"));
  EXPECT_EQ(cost(policy("a", budget("daily_usd: 1"))), "1");

  store::Ledger ledger({.data_dir = dir, .calendar = calendar, .retention = days(30)});
  store::refreshed(ledger);
  store::LedgerClient opened = ledger_client();
  EXPECT_EQ(compare(opened, current(), {}, prices).detail_since, day + days(1));
}

TEST_F(Replay, TheTableSetsBothSideBySide) {
  for (const Duration later : {0h, 1h})
    add(later, {call("a", "ok", {.input = 1000, .cached = 1000, .output = 1000})});
  std::ostringstream out;
  write_table(out, under(policy("b", budget("daily_usd: 0.15"))));
  EXPECT_EQ(out.str().substr(0, out.str().find("\nAssumed:")),
            R"(route  requests  replayed  cost USD  replayed USD   change
-----  --------  --------  --------  ------------  -------
main          2         2    1.1000        0.1000  -1.0000
-----  --------  --------  --------  ------------  -------
total         2         2    1.1000        0.1000  -1.0000

model   requests  replayed  cost USD  replayed USD   change
------  --------  --------  --------  ------------  -------
a              2         0    1.1000        0.0000  -1.1000
b              0         1    0.0000        0.1000  +0.1000
(none)         0         1    0.0000        0.0000        0
------  --------  --------  --------  ------------  -------
total          2         2    1.1000        0.1000  -1.0000

requests                  actual  replayed
------------------------  ------  --------
refused: budget_exceeded       0         1
ok                             2         1
delayed                        0         0

refused in the replay because     requests
--------------------------------  --------
user:ann has spent its daily_usd         1

Simulated: the policy would have cost $0.10 instead of $1.10 (-90.9%).
That leaves out 1 request that it would not have answered.
It moves 1 request to another model.
With the same cache hits there, it would have cost $0.055.
)");
}

}  // namespace
}  // namespace sluice::replay
