#include <algorithm>
#include <atomic>
#include <csignal>

#include "support/redis.hpp"

// What the limits promise, on a single node and on three that share a Redis. Where a test names different
// nodes, the single node stands for them all.
namespace sluice::test {
namespace {

using Clients = std::vector<std::unique_ptr<Client>>;
using Statuses = std::map<int, int>;

class LimitsContract : public FleetTest, public testing::WithParamInterface<bool> {
 protected:
  bool is_shared() const override { return GetParam(); }

  Clients open_all(std::size_t count, std::string_view body) {
    Clients clients;
    for (std::size_t i = 0; i < count; ++i) clients.push_back(node(i).open(body));
    return clients;
  }
  static Statuses finish_all(const Clients& clients) {
    Statuses statuses;
    for (const auto& client : clients) ++statuses[client->finish().status];
    return statuses;
  }
  // A request on the first node that keeps what it holds until the turnstile lets it go.
  std::unique_ptr<Client> hold(std::string_view body, const Script& script, const HeaderLines& headers = {}) {
    const std::size_t before = a.count();
    a.next(after(held, script));
    auto client = node(0).open(body, headers);
    EXPECT_TRUE(a.wait_for_requests(before + 1));
    return client;
  }

  Turnstile held;
};

INSTANTIATE_TEST_SUITE_P(Forms, LimitsContract, testing::Bool(),
                         [](const auto& form) { return form.param ? "Shared" : "Local"; });

TEST_P(LimitsContract, ABucketOfTenASecondLetsTenASecondThrough) {
  start({.a = "limits: {rate: 10/s}"});
  const auto calls = std::make_shared<std::atomic<int>>(0);
  const TimePoint began = Clock::now();
  a.always([=](ProviderCall& call) {
    const int beyond_the_burst = ++*calls - 10;
    EXPECT_GE(Clock::now() - began, beyond_the_burst * 100ms) << "call " << beyond_the_burst + 10;
    answers()(call);
  });
  EXPECT_EQ(finish_all(open_all(36, plain_request())), (Statuses{{200, 36}}));
}

TEST_P(LimitsContract, ABurstIsGivenOutOnceAndInFull) {
  start({.a = "limits: {rate: 10/h}", .defaults = "max_wait: 0"});
  EXPECT_EQ(finish_all(open_all(30, plain_request())), (Statuses{{200, 10}, {429, 20}}));
  const Message refused = node(1).post(plain_request());
  EXPECT_TRUE(has(refused.body, "model:a has a rate of 10 in"));
  EXPECT_EQ(refused.header("retry-after"), "55");
}

TEST_P(LimitsContract, SixSlotsAreNeverSeven) {
  start({.provider_a = "limits: {concurrency: 6}"});
  const auto running = std::make_shared<std::atomic<int>>(0);
  a.always([running, turnstile = held](ProviderCall& call) {
    EXPECT_LE(++*running, 6);
    turnstile.wait();
    --*running;
    answers()(call);
  });
  const Clients clients = open_all(90, plain_request());
  for (std::size_t let_go = 0; let_go < 30; ++let_go) {
    ASSERT_TRUE(a.wait_for_requests(6 + let_go));
    EXPECT_EQ(a.count(), 6 + let_go);
    held.admit(1);
  }
  held.admit();
  EXPECT_EQ(finish_all(clients), (Statuses{{200, 90}}));
}

TEST_P(LimitsContract, ACapOfThreeFiftyAdmitsThreeDollarRequests) {
  start({.a = dollar_price, .top = R"(workspaces: {"*": {limits: {daily_usd: 3.50}}})"});
  a.always(after(held, dollar_answer()));
  const Clients clients = open_all(30, dollar_request);
  ASSERT_TRUE(a.wait_for_requests(3));
  catch_up();
  EXPECT_EQ(node(2).budget("workspace:default", "reserved"), "3");
  held.admit();
  EXPECT_EQ(finish_all(clients), (Statuses{{200, 3}, {402, 27}}));
  EXPECT_EQ(a.count(), 3);
  for (const Node& each : nodes) EXPECT_EQ(each.budget("workspace:default", "spent"), "3");
}

TEST_P(LimitsContract, WhatIsOnlyReservedIsWaitedFor) {
  start({.a = dollar_price + ", limits: {monthly_usd: 2.50}"});
  a.always(answers("Hello", 10, 20));
  EXPECT_EQ(finish_all(open_all(15, dollar_request)), (Statuses{{200, 15}}));
  catch_up();
  EXPECT_EQ(node(1).budget("model:a", "spent"), "0.3");
}

TEST_P(LimitsContract, MoneyIsExactPastWhatADoubleHolds) {
  start({.a = "price: {input: 0, output: 1000000}",
         .defaults = "max_wait: 0",
         .top = "workspaces: {exact: {limits: {daily_usd: 40000000}}, "
                "short: {limits: {daily_usd: 39999999.999999999}}}"});
  const std::string half = plain_request("a", R"(,"max_tokens":20000000)");
  const auto first = hold(half, answers(), {"X-Workspace: exact"});
  const auto second = hold(half, answers(), {"X-Workspace: short"});
  EXPECT_EQ(node(1).post(half, {"X-Workspace: exact"}).status, 200);
  EXPECT_EQ(node(1).post(half, {"X-Workspace: short"}).status, 429);
  held.admit();
}

TEST_P(LimitsContract, ARefusalTakesNothing) {
  start({.a = "limits: {concurrency: 1}",
         .defaults = "max_wait: 0",
         .top = "workspaces: {api: {limits: {rate: 2/h}}}"});
  const auto holder = hold(plain_request(), answers());
  for (std::size_t i = 0; i < 6; ++i)
    EXPECT_TRUE(has(node(i).post(plain_request(), {"X-Workspace: api"}).body, "has a concurrency of 1"));
  EXPECT_EQ(node(1).post(plain_request("b"), {"X-Workspace: api"}).status, 200);
  EXPECT_EQ(node(2).post(plain_request("b"), {"X-Workspace: api"}).status, 200);
  EXPECT_EQ(node(0).post(plain_request("b"), {"X-Workspace: api"}).status, 429);
  held.admit();
}

TEST_P(LimitsContract, AFullModelGivesWayToTheNextAfterPatience) {
  start({.a = "fallback: [b], limits: {concurrency: 1}", .defaults = "patience: 20ms"});
  const auto holder = hold(plain_request(), answers());
  EXPECT_EQ(node(1).post(plain_request()).header("x-sluice-model"), "b");
  held.admit();
}

TEST_P(LimitsContract, TheCallersLimitsAreTakenOnceAcrossAttempts) {
  start({.a = "fallback: [b]",
         .defaults = "max_wait: 0",
         .top = R"(users: {"*": {limits: {rate: 2/h, daily_tokens: 1000000}}})"});
  a.always(replies(500));
  EXPECT_EQ(node(0).post(plain_request()).status, 200);
  EXPECT_EQ(node(1).post(plain_request()).status, 200);
  EXPECT_EQ(node(2).post(plain_request()).status, 429);
}

TEST_P(LimitsContract, TokensAreCorrectedWhenTheAnswerEnds) {
  start({.a = "limits: {tokens_per_minute: 1000}", .defaults = "max_wait: 0"});
  EXPECT_EQ(node(1).post(plain_request()).status, 200);
  a.next(answers("Hello", 10, 50'000));
  EXPECT_EQ(node(0).post(plain_request()).status, 200);
  node(0).sluice({"budget", "list"});
  EXPECT_TRUE(has(node(1).post(plain_request()).body, "model:a has a tokens_per_minute of 1000"));
}

TEST_P(LimitsContract, AHangUpFreesASlotAndAPlaceInTheQueue) {
  start({.a = "limits: {concurrency: 1}", .defaults = "hold_headers: 0"});
  a.next(stalls(text_event("Hel")));
  auto streaming = node(0).enqueue();
  ASSERT_TRUE(streaming->sees("Hel"));
  node(1).enqueue().reset();
  ASSERT_TRUE(node(1).daemon->logs("client_closed"));
  const auto waiting = node(2).enqueue();
  streaming.reset();
  EXPECT_TRUE(waiting->sees("[DONE]"));
  EXPECT_EQ(a.count(), 2);
}

TEST_P(LimitsContract, UsersTakeTurnsAndLowPriorityGoesLast) {
  start({.a = "limits: {concurrency: 1}", .defaults = "hold_headers: 0"});
  const auto holder = hold(plain_request(), answers());
  Clients waiting;
  const auto enqueue = [&](const std::string& user, const std::string& priority) {
    const std::string body = stream_request("a", R"(,"user":")" + user + '"');
    waiting.push_back(node(1).open(body, {"X-Forwarded-User: " + user, "X-Priority: " + priority}));
    EXPECT_EQ(waiting.back()->head().status, 200);
    node(1).sluice({"budget", "list"});
  };
  enqueue("cron", "low");
  for (const char* user : {"ann", "ann", "ann", "bob", "bob"}) enqueue(user, "normal");
  held.admit();
  finish_all(waiting);

  Strings order;
  for (const Message& request : a.requests()) order.push_back(request.json()["user"].text());
  EXPECT_EQ(order, (Strings{"", "ann", "bob", "ann", "bob", "ann", "cron"}));
}

TEST_P(LimitsContract, AGrantAndAnOverdraftCountEverywhere) {
  start({.a = dollar_price,
         .top = "workspaces: {api: {limits: {daily_usd: 1}}, "
                "web: {limits: {daily_usd: 1}, over_budget: [a], over_budget_usd: 1}}"});
  a.always(dollar_answer());
  const auto statuses_in = [&](const std::string& workspace) {
    std::vector<int> statuses(3);
    for (std::size_t i = 0; i < statuses.size(); ++i)
      statuses[i] = node(i).post(dollar_request, {"X-Workspace: " + workspace}).status;
    return statuses;
  };
  EXPECT_EQ(statuses_in("web"), (std::vector{200, 200, 402}));
  EXPECT_EQ(statuses_in("api"), (std::vector{200, 402, 402}));
  EXPECT_EQ(node(2).sluice({"budget", "grant", "workspace:api", "2"}).status, 0);
  catch_up();
  EXPECT_EQ(node(0).budget("workspace:api", "limit"), "3");
  EXPECT_EQ(statuses_in("api"), (std::vector{200, 200, 402}));
}

TEST_P(LimitsContract, SpendOutlivesARestartAndIsCountedOnce) {
  start({.a = dollar_price, .top = "workspaces: {default: {limits: {daily_usd: 3.50}}}"});
  a.always(dollar_answer());
  EXPECT_EQ(node(0).post(dollar_request).status, 200);
  EXPECT_EQ(node(1).post(dollar_request).status, 200);
  for (const int signal : {SIGKILL, SIGTERM}) {
    node(0).stop(signal);
    node(0).launch();
    catch_up();
    EXPECT_EQ(node(0).budget("workspace:default", "spent"), "2");
  }
  EXPECT_EQ(node(0).post(dollar_request).status, 200);
  EXPECT_EQ(node(2).post(dollar_request).status, 402);
}

TEST_P(LimitsContract, AfterAReloadABucketFillsAtTheNewRate) {
  start({.a = "limits: {rate: 1/d, burst: 1}"});
  EXPECT_EQ(node(0).post(plain_request()).status, 200);
  for (Node& each : nodes) {
    std::string yaml = read_file(each.folder.path() / "sluice.yaml");
    replace_all(yaml, "1/d", "20/s");
    each.folder.write("sluice.yaml", yaml);
    each.daemon->signal(SIGHUP);
    ASSERT_TRUE(each.daemon->logs("config reloaded"));
  }
  EXPECT_EQ(node(1).post(plain_request()).status, 200);
}

TEST_P(LimitsContract, ANameIsOnlyAName) {
  start({.defaults = "max_wait: 0", .top = R"(workspaces: {"*": {limits: {rate: 1/h}}})"});
  for (const std::string name : {"a", "a:*", "{a}", "a b\"]]--%s", "工作区", "nodes"}) {
    EXPECT_EQ(node(0).post(plain_request(), {"X-Workspace: " + name}).status, 200) << name;
    EXPECT_EQ(node(1).post(plain_request(), {"X-Workspace: " + name}).status, 429) << name;
  }
}

}  // namespace
}  // namespace sluice::test
