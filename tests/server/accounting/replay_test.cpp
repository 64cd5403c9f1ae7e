#include <fmt/format.h>

#include <csignal>

#include "support/gateway_test.hpp"

namespace sluice::test {
namespace {

// A dollar and ten cents for a thousand tokens.
const std::string dear = "price: {input: 1000, output: 1000}";
const std::string cheap = "price: {input: 100, output: 100}";

// A conversation of its own, which may cost a dollar on the dear model.
std::string question(std::string_view more = "") {
  static int asked = 0;
  return fmt::format(R"({{"model":"a","max_tokens":990,"messages":[{{"role":"user","content":"{}"}}]{}}})",
                     ++asked, more);
}

// A conversation whose agent has called a tool so many times.
std::string tool_loop(int calls) {
  std::string messages = R"({"role":"user","content":"fix it"})";
  for (int i = 0; i < calls; ++i) {
    messages += fmt::format(
        R"(,{{"role":"assistant","tool_calls":[{{"id":"c{0}","type":"function","function":{{"name":"read",)"
        R"("arguments":"{{}}"}}}}]}},{{"role":"tool","tool_call_id":"c{0}","content":"part {0}"}})",
        i);
  }
  return fmt::format(R"({{"model":"a","messages":[{}]}})", messages);
}

class ReplayCommand : public GatewayTest {
 protected:
  ReplayCommand() {
    a.always(answers("Hello", 10, 990));
    b.always(answers("Hello", 10, 990));
  }

  Parsed replay(const std::string& policy) const {
    const Finished finished = sluice({"replay", "--policy", policy, "--format", "json"});
    EXPECT_EQ(finished.status, 0) << finished.log;
    return Parsed(finished.out);
  }

  // Under the daemon's config with one change.
  Parsed replay_with(std::string_view from, std::string_view to) const {
    std::string yaml = read_file(folder.path() / "sluice.yaml");
    EXPECT_TRUE(has(yaml, from));
    replace_all(yaml, from, to);
    return replay(folder.write("new.yaml", yaml));
  }

  void expect_as_recorded(std::int64_t requests) const {
    const Parsed same = replay("sluice.yaml");
    EXPECT_EQ(same["actual"]["requests"].integer(), requests);
    EXPECT_EQ(same["actual"]["cost_usd"].raw(), report()["total"]["cost_usd"].raw());
    for (const char* figure : {"cost_usd", "outcomes", "routes", "models"})
      EXPECT_EQ(same["replayed"][figure].raw(), same["actual"][figure].raw()) << figure;
    EXPECT_EQ(same["replayed"]["moved"].integer(), 0);
  }

  std::string answerer(const std::string& body, const HeaderLines& headers = {}) const {
    const Message response = post(body, headers);
    EXPECT_EQ(response.status, 200) << response.body;
    return response.header("x-sluice-model");
  }
};

TEST_F(ReplayCommand, FollowsFallbacksRetriesAndFailures) {
  start({.a = dear, .b = cheap, .defaults = "timeout: 300ms, retries: 1"});
  EXPECT_EQ(answerer(question()), "a");
  a.next(replies(529));
  EXPECT_EQ(answerer(question()), "b");
  a.next(replies(500));
  b.next(replies(500));
  // Their back-offs have jitter, so either may be retried first.
  EXPECT_EQ(post(question()).header("x-sluice-attempts"), "3");
  a.next(stalls());
  EXPECT_EQ(answerer(question(R"(,"stream":true)")), "b");
  a.next(streams(role_event() + text_event("half an ans")));
  EXPECT_EQ(answerer(question(R"(,"stream":true)")), "a");
  a.next(replies(400));
  EXPECT_EQ(post(question()).status, 400);
  a.next(replies(500)).next(replies(500));
  b.next(replies(500)).next(replies(500));
  EXPECT_EQ(post(question()).status, 502);
  EXPECT_EQ(post("not JSON").status, 400);
  EXPECT_EQ(post(plain_request("nobody")).status, 404);
  EXPECT_EQ(answerer(question(), {"X-Failover-Chain: b, a"}), "b");
  EXPECT_EQ(answerer(question(), {"X-Provider-Route: pb", "X-Priority: low"}), "b");
  expect_as_recorded(11);
}

TEST_F(ReplayCommand, PassesOverAModelThatRested) {
  start({.a = dear, .b = cheap});
  a.next(replies(429, error_json("rate_limit_error", "Slow down."), {"Retry-After: 600"}));
  for (int i = 0; i < 3; ++i) EXPECT_EQ(answerer(question()), "b");
  EXPECT_EQ(post(question(), {"X-Failover-Chain: a"}).status, 429);
  EXPECT_EQ(a.count(), 1);
  expect_as_recorded(4);
}

TEST_F(ReplayCommand, KeepsAConversationOnItsFallback) {
  start({.a = dear, .b = cheap});
  EXPECT_EQ(answerer(tool_loop(0)), "a");
  a.next(replies(529));
  EXPECT_EQ(answerer(tool_loop(1)), "b");
  EXPECT_EQ(answerer(question()), "a");
  EXPECT_EQ(answerer(tool_loop(2)), "b");
  EXPECT_EQ(answerer(tool_loop(3)), "b");
  expect_as_recorded(5);
  EXPECT_EQ(replay_with("defaults: {", "defaults: {return_after: 0s")["replayed"]["cost_usd"].raw(), "4.1");
}

TEST_F(ReplayCommand, ChargesBothSidesOfAHedge) {
  start({.a = dear, .b = cheap, .defaults = "hedge_after: 100ms"});
  a.next(stalls());
  EXPECT_EQ(answerer(question(R"(,"stream":true)")), "b");

  const Turnstile hedged;
  a.next(after(hedged, answers()));
  b.next([hedged](ProviderCall& call) {
    hedged.admit();
    call.wait_for_hang_up();
  });
  EXPECT_EQ(answerer(question(R"(,"stream":true)")), "a");
  expect_as_recorded(2);
  const Parsed unhedged = replay_with("hedge_after: 100ms", "");
  EXPECT_EQ(unhedged["replayed"]["models"].last()["model"].text(), "a");
  EXPECT_EQ(unhedged["replayed"]["cost_usd"].raw(), "1.015");
}

TEST_F(ReplayCommand, ChargesTheLoserOfAHedgeThatThenBrokeWhileHeld) {
  start({.a = dear, .b = cheap, .defaults = "hedge_after: 100ms, delivery: whole"});
  a.next(stalls());
  b.next([this](ProviderCall& call) {
    call.open_stream().send(text_event("Half"));
    a.wait_until_quiet();
  });
  EXPECT_EQ(answerer(question(R"(,"stream":true)")), "a");
  expect_as_recorded(1);
}

TEST_F(ReplayCommand, ChargesWhatACrashOrAClientCutOff) {
  start({.a = dear, .b = cheap});
  a.next(stalls(role_event() + text_event("Hel")));
  EXPECT_TRUE(open(question(R"(,"stream":true)"))->sees("Hel"));
  EXPECT_TRUE(daemon->logs("client_closed"));
  a.next(replies(529));
  b.next(stalls());
  const auto cut_off = open(question());
  ASSERT_TRUE(b.wait_for_requests(1));
  restart(SIGKILL);
  EXPECT_EQ(answerer(question()), "a");
  expect_as_recorded(3);
  EXPECT_EQ(replay("sluice.yaml")["replayed"]["outcomes"]["interrupted"].integer(), 1);
}

TEST_F(ReplayCommand, RunsOutOfBudgetAndTakesAGrantWhenTheDaemonDid) {
  start({.a = dear + ", fallback: []",
         .b = cheap,
         .top = "workspaces: {default: {limits: {monthly_usd: 2}, over_budget: [b], over_budget_usd: 0.1}}"});
  for (const char* model : {"a", "a", "b"}) EXPECT_EQ(answerer(question()), model);
  EXPECT_EQ(post(question()).status, 402);
  EXPECT_EQ(sluice({"budget", "grant", "workspace:default", "1.1"}).status, 0);
  EXPECT_EQ(answerer(question()), "a");
  expect_as_recorded(5);

  const Parsed richer = replay_with("monthly_usd: 2", "monthly_usd: 20");
  EXPECT_EQ(richer["replayed"]["cost_usd"].raw(), "4");
  EXPECT_EQ(richer["replayed"]["outcomes"]["admitted"].integer(), 1);
}

TEST_F(ReplayCommand, QueuesSpillsAndRefusesAsTheDaemonDid) {
  start(
      {.a = dear + ", limits: {concurrency: 1}", .b = cheap, .defaults = "patience: 100ms, max_wait: 300ms"});
  const Turnstile held;
  a.next(after(held, answers()));
  const auto first = open(question());
  ASSERT_TRUE(a.wait_for_requests(1));
  EXPECT_EQ(answerer(question()), "b");
  EXPECT_EQ(post(question(), {"X-Failover-Chain: a"}).status, 429);
  EXPECT_EQ(answerer(question()), "b");
  held.admit();
  EXPECT_EQ(first->finish().status, 200);
  expect_as_recorded(4);
  EXPECT_EQ(replay("sluice.yaml")["replayed"]["delayed"].integer(), 3);
  EXPECT_EQ(replay_with("concurrency: 1", "concurrency: 4")["replayed"]["cost_usd"].raw(), "2.015");
}

TEST_F(ReplayCommand, TakesARouteThatAHeaderChose) {
  start({.a = dear,
         .b = cheap,
         .top = "routes: [{name: night, match: {header: {X-Shift: late}}, chain: [b]}]"});
  EXPECT_EQ(answerer(question(), {"X-Shift: late"}), "b");
  EXPECT_EQ(answerer(question()), "a");
  expect_as_recorded(2);
  const Finished table = sluice({"replay", "--policy", "sluice.yaml"});
  EXPECT_TRUE(has(table.out, "would have cost the same, $1.10"));
  EXPECT_TRUE(has(table.out, "the cache is cold"));
  EXPECT_EQ(table.log, "");
}

TEST_F(ReplayCommand, SaysWhatIsWrong) {
  start();
  const auto complaint = [&](Strings arguments, int status) {
    arguments.insert(arguments.begin(), "replay");
    const Finished finished = sluice(arguments);
    EXPECT_EQ(finished.status, status);
    EXPECT_EQ(finished.out, "");
    return finished.log;
  };
  EXPECT_TRUE(has(complaint({}, 2), "--policy"));
  EXPECT_TRUE(has(complaint({"--policy", "absent.yaml"}, 2), "absent.yaml"));
  EXPECT_TRUE(has(complaint({"--policy", folder.write("bad.yaml", "modles: {}")}, 2), "bad.yaml:1"));
  EXPECT_TRUE(has(complaint({"--policy", "sluice.yaml", "--since", "lately"}, 2), "--since: expected"));
  EXPECT_TRUE(has(complaint({"--policy", "sluice.yaml"}, 0), "no requests in this period"));
}

}  // namespace
}  // namespace sluice::test
