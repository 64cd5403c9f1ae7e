#include <sys/resource.h>

#include <atomic>
#include <csignal>
#include <fstream>
#include <map>
#include <random>

#include "support/gateway_test.hpp"

namespace sluice::test {
namespace {

using Money = GatewayTest;

// A request with this cap can cost a dollar at most, and with answers(..., 1000) costs just that.
const std::string dollar_model = "fallback: [], price: {input: 0, output: 1000}";
const std::string dollar_request = plain_request("a", R"(,"max_tokens":1000)");
const std::string cap_of_3_50 = R"(workspaces: {"*": {limits: {daily_usd: 3.50}}})";

std::map<int, int> statuses_of(const std::vector<std::unique_ptr<Client>>& clients) {
  std::map<int, int> counts;
  for (const auto& client : clients) ++counts[client->finish().status];
  return counts;
}

TEST_F(Money, AMixOfModelsIsReportedExactlyAgainstItsBaseline) {
  start_with(R"(providers: {p: {base_url: "$A"}}
currency: {code: CNY, per_usd: 7}
models:
  m0: {provider: p, price: {input: 0, output: 15}}
  m1: {provider: p, price: {input: 0, output: 8}}
  m2: {provider: p, price: {input: 0, output: 2.50}}
  m3: {provider: p, price: {input: 0, output: 0.42}})");
  const auto spend = [&](const std::string& workspace, std::int64_t tokens,
                         const std::vector<int>& percents) {
    a.always(answers("Hello", 10, tokens / 100));
    for (std::size_t model = 0; model < percents.size(); ++model) {
      for (int i = 0; i < percents[model]; ++i)
        post(stream_request("m" + std::to_string(model)), {"X-Workspace: " + workspace});
    }
  };
  spend("small", 15'000'000, {40, 25, 20, 15});
  spend("large", 63'000'000, {15, 30, 25, 30});
  const Parsed spent = report({"--by", "workspace", "--baseline", "m0"});
  const wire::Json large = spent["rows"].first();
  const wire::Json small = spent["rows"].last();
  EXPECT_EQ(small["cost_usd"].raw(), "128.445");
  EXPECT_EQ(small["baseline_usd"].raw(), "225");
  EXPECT_EQ(large["cost_usd"].raw(), "340.263");
  EXPECT_EQ(large["baseline_usd"].raw(), "945");
  EXPECT_EQ(small["cost_cny"].raw(), "899.115");
  EXPECT_EQ(spent["total"]["requests"].integer(), 200);
}

TEST_F(Money, ParallelRequestsCannotPassACapAndARestartForgetsNothing) {
  start({.a = dollar_model, .b = "price: 0", .top = cap_of_3_50});
  const Turnstile replies;
  a.always(after(replies, answers("Hello", 10, 1000)));
  std::vector<std::unique_ptr<Client>> clients(50);
  for (auto& client : clients) client = open(dollar_request);
  ASSERT_TRUE(a.wait_for_requests(3));
  EXPECT_TRUE(has(sluice({"budget", "list", "--format", "json"}).out,
                  R"("limit":3.5,"spent":0,"reserved":3,"left":0.5)"));
  replies.admit();
  EXPECT_EQ(statuses_of(clients), (std::map<int, int>{{200, 3}, {402, 47}}));

  for (const int signal : {SIGKILL, SIGTERM, SIGKILL}) {
    for (const auto& file : std::filesystem::directory_iterator(folder.path() / "data")) {
      if (contains(file.path().string(), "journal"))
        std::ofstream(file.path(), std::ios::app) << "\xffSLJ\x40 torn";
    }
    restart(signal);
    const Message refused = post(dollar_request);
    EXPECT_EQ(refused.status, 402);
    EXPECT_EQ(refused.error_code(), "budget_exceeded");
    EXPECT_EQ(refused.header("x-should-retry"), "false");
    EXPECT_TRUE(has(
        refused.body,
        "workspace:default has $0.50 left of $3.50, and this request could take $1.00 on a. It renews at"));
  }
  EXPECT_EQ(a.count(), 3U);

  EXPECT_EQ(sluice({"budget", "grant", "workspace:default", "0.50"}).status, 0);
  EXPECT_EQ(post(dollar_request).status, 200);
  restart(SIGKILL);
  EXPECT_TRUE(has(post(dollar_request).body, "$0.00 left of $4.00"));
}

TEST_F(Money, ARequestBlockedOnlyByReservationsWaits) {
  start({.a = dollar_model,
         .b = "price: 0",
         .top = cap_of_3_50 + "\nroutes: [{match: {task: hurry}, max_wait: 0}]"});
  const Turnstile replies;
  a.always(after(replies, answers("Hello", 10, 20)));
  std::vector<std::unique_ptr<Client>> clients(10);
  for (auto& client : clients) client = open(dollar_request);
  ASSERT_TRUE(a.wait_for_requests(3));
  const Message hurried = post(dollar_request, {"X-Task: hurry"});
  EXPECT_EQ(hurried.status, 429);
  EXPECT_TRUE(has(hurried.body, "reserved by requests in progress"));
  replies.admit();
  EXPECT_EQ(statuses_of(clients), (std::map<int, int>{{200, 10}}));
  EXPECT_EQ(a.requests().back().json()["max_tokens"].integer(), 1000);
}

TEST_F(Money, ASpentModelIsSkippedAndASpentUserDropsToItsCheaperChain) {
  start({.a = "price: {input: 0, output: 1000}, limits: {daily_usd: 2}",
         .b = "price: {input: 0, output: 100}",
         .top = "users: {ann: {limits: {daily_usd: 1}, over_budget: [b], over_budget_usd: 0.2}}"});
  a.always(answers("Hello", 10, 1000));
  b.always(answers("Hello", 10, 1000));
  const auto served_by = [&](const std::string& user) {
    const Message response = post(dollar_request, {"X-Forwarded-User: " + user});
    return response.status == 200 ? response.header("x-sluice-model") : response.error_code();
  };
  for (const char* expected : {"a", "b", "b", "budget_exceeded"}) EXPECT_EQ(served_by("ann"), expected);
  for (const char* expected : {"a", "b"}) EXPECT_EQ(served_by("bo"), expected);
  EXPECT_EQ(post(dollar_request, {"X-Forwarded-User: bo", "X-Failover-Chain: a"}).status, 402);
}

TEST_F(Money, AnInferredWorkspacesBudgetIsEachUsersOwnAlsoAfterARestart) {
  start({.a = dollar_model, .b = "price: 0", .top = R"(workspaces: {"*": {limits: {monthly_usd: 1}}})"});
  a.always(answers("Hello", 10, 1000));
  EXPECT_EQ(post(dollar_request, {"X-Forwarded-User: ann"}).status, 200);
  restart(SIGKILL);
  EXPECT_EQ(post(dollar_request, {"X-Forwarded-User: ann"}).status, 402);
  EXPECT_TRUE(has(sluice({"budget", "grant", "workspace:default", "1"}).out, "workspace:default@ann"));
  EXPECT_EQ(post(dollar_request, {"X-Forwarded-User: ann"}).status, 200);
  EXPECT_EQ(post(dollar_request, {"X-Forwarded-User: bo"}).status, 200);
  EXPECT_EQ(sluice({"budget", "grant", "workspace:default", "1"}).status, 2);
}

TEST_F(Money, AnUnpricedModelIsUnknownNotFreeAndNoBudgetReachesIt) {
  start({.a = dollar_model, .top = "routes: [{match: {task: paid}, chain: [a], limits: {daily_usd: 100}}]"});
  EXPECT_EQ(log_of(post(plain_request("b")))["cost_usd"].raw(), "null");
  EXPECT_EQ(report()["total"]["cost_usd"].raw(), "null");
  EXPECT_TRUE(has(post(dollar_request, {"X-Task: paid", "X-Failover-Chain: b"}).body, "it has no price"));
  EXPECT_EQ(b.count(), 1U);
}

TEST_F(Money, CacheReadsAndWritesAndTheSurchargeAreEachChargedOnce) {
  start({.a = "price: {input: 3, cached_input: 0.30, cache_write: 3.75, output: 15}",
         .provider_a = "surcharge: {output: 0.10}"});
  const std::string usage =
      R"("usage":{"prompt_tokens":10000,"completion_tokens":100,"prompt_cache_hit_tokens":8000,)"
      R"("prompt_tokens_details":{"cached_tokens":8000,"cache_write_tokens":1500}}})";
  a.next(replies(200, R"({"choices":[{"message":{"content":"x"},"finish_reason":"stop"}],)" + usage));
  a.next(streams(text_event("x") + finish_event() + usage_event(9, 1) + "data: {\"choices\":[]," + usage +
                 "\n\n" + done_event));
  // 500 x 3 + 8000 x 0.30 + 1500 x 3.75 + 100 x 15.10 = 11,035 millionths
  EXPECT_EQ(log_of(post(plain_request()))["cost_usd"].raw(), "0.011035");
  EXPECT_EQ(log_of(post(stream_request()))["cost_usd"].raw(), "0.011035");
}

TEST_F(Money, AStreamThatTheClientLeavesIsAMarkedEstimate) {
  start({.a = dollar_model, .defaults = "finish_grace: 1h"});
  std::size_t left = 0;
  for (const std::string& ending : {std::string(), finish_event()}) {
    a.next(stalls(text_event(std::string(400, 'x')) + ending));
    EXPECT_TRUE(open(stream_request())->sees("xxx"));
    EXPECT_TRUE(daemon->logs(R"("message":"request")", ++left));
  }
  const Parsed spent = report();
  EXPECT_EQ(spent["total"]["estimated_requests"].integer(), 2);
  EXPECT_EQ(spent["total"]["cost_usd"].raw(), "0.2");
}

TEST_F(Money, AMalformedAnswerAndACrashLeaveNoReservation) {
  start({.a = dollar_model, .b = "price: 0", .defaults = "retries: 0", .top = cap_of_3_50});
  a.next(replies(200, "{\"choices\":")).next(stalls());
  EXPECT_EQ(post(dollar_request).status, 502);
  const auto in_flight = open(dollar_request);
  ASSERT_TRUE(a.wait_for_requests(2));
  restart(SIGKILL);
  EXPECT_TRUE(
      has(sluice({"budget", "list", "--format", "json"}).out, R"("spent":1,"reserved":0,"left":2.5)"));
  EXPECT_EQ(report()["total"]["estimated_requests"].integer(), 1);
}

TEST_F(Money, EveryWholeAnswerIsInTheLedgerOnceAfterFiftyKills) {
  start({.a = dollar_model});
  std::mutex mutex;
  std::vector<std::string> answered;
  std::mt19937 random(7);
  for (int round = 0; round < 50; ++round) {
    const Turnstile progress;
    std::vector<std::jthread> load;
    for (const std::string& request : {plain_request(), stream_request(), stream_request()}) {
      load.emplace_back([&, request, to = port] {
        Client client(to);
        while (true) {
          const Message response = client.send("POST", chat_path, request).finish();
          if (!response.complete) return;
          progress.admit(1);
          const std::scoped_lock lock(mutex);
          answered.push_back(response.header("x-request-id"));
        }
      });
    }
    for (auto count = random() % 40; count > 0; --count) progress.wait();
    daemon->signal(SIGKILL);
    load.clear();
    restart(SIGKILL);
  }
  const Parsed spent = report({"--by", "request"});
  std::map<std::string, std::string> rows;
  for (const wire::Json row : spent["rows"])
    rows[row["request"].text()] =
        std::string(row["requests"].raw()).append(" for ").append(row["cost_usd"].raw());
  EXPECT_GT(answered.size(), 500U);
  for (const std::string& id : answered) ASSERT_EQ(rows[id], "1 for 0.005") << id;
}

TEST_F(Money, AFullDiskShowsInReadyzAndLosesNothingOnceThereIsRoom) {
  start({.a = dollar_model, .b = "price: 0", .top = cap_of_3_50});
  a.always(answers("Hello", 10, 1000));
  const auto limit_files_to = [&](rlim_t bytes) {
    const rlimit size{bytes, RLIM_INFINITY};
    ASSERT_EQ(prlimit(daemon->id(), RLIMIT_FSIZE, &size, nullptr), 0);
  };
  limit_files_to(0);
  for (const int status : {200, 200, 200, 402}) EXPECT_EQ(post(dollar_request).status, status);
  EXPECT_TRUE(daemon->logs("File too large"));
  EXPECT_EQ(get("/readyz").status, 503);
  EXPECT_EQ(get("/healthz").status, 200);
  limit_files_to(RLIM_INFINITY);
  EXPECT_EQ(report()["total"]["cost_usd"].raw(), "3");
  EXPECT_EQ(get("/readyz").status, 200);
}

TEST_F(Money, ALedgerThatMustBeWrittenRefusesWhenItCannotBe) {
  start({.top = "ledger: {on_failure: refuse}"});
  const rlimit nothing{0, RLIM_INFINITY};
  ASSERT_EQ(prlimit(daemon->id(), RLIMIT_FSIZE, &nothing, nullptr), 0);
  post(plain_request());
  EXPECT_TRUE(daemon->logs("File too large"));
  EXPECT_EQ(post(plain_request()).error_code(), "overloaded");
  const rlimit room{RLIM_INFINITY, RLIM_INFINITY};
  ASSERT_EQ(prlimit(daemon->id(), RLIMIT_FSIZE, &room, nullptr), 0);
}

TEST_F(Money, EndlessNewNamesAreServedAndRecorded) {
  start({.provider_a = "unlisted: {match: \"x-*\"}",
         .top = R"(workspaces: {"*": {limits: {concurrency: 2}}})"});
  Client client(port);
  for (int i = 0; i < 2500; ++i) {
    const std::string name = "x-" + std::to_string(i);
    ASSERT_EQ(client.send("POST", chat_path, plain_request(name), {"X-Workspace: " + name}).finish().status,
              200);
  }
  EXPECT_EQ(occurrences(sluice({"report", "--by", "workspace,model", "--format", "csv"}).out, "\n"), 2501U);
}

TEST_F(Money, IssuedKeysTakeEffectAtOnceAndTheLastRevocationKeepsTheDoorShut) {
  start();
  const Finished created = sluice({"keys", "create", "laptop", "--user", "ann", "--models", "a"});
  EXPECT_TRUE(has(created.log, "every caller needs a key"));
  EXPECT_EQ(occurrences(created.out, "\n"), 1U);
  const std::string secret(trim(created.out));
  const HeaderLines key{"Authorization: Bearer " + secret};
  EXPECT_EQ(post(plain_request()).status, 401);
  EXPECT_EQ(log_of(post(plain_request(), key))["user"].text(), "ann");
  EXPECT_EQ(post(plain_request("b"), key).status, 403);
  EXPECT_TRUE(has(sluice({"keys", "list"}).out, "laptop"));
  for (const auto& file : std::filesystem::directory_iterator(folder.path() / "data")) {
    if (file.is_regular_file()) {
      EXPECT_FALSE(contains(read_file(file), secret) || contains(read_file(file), prompt_text)) << file;
    }
  }

  EXPECT_EQ(sluice({"keys", "revoke", "laptop"}).status, 0);
  EXPECT_EQ(post(plain_request(), key).status, 401);
  restart(SIGTERM);
  EXPECT_EQ(post(plain_request()).status, 401);
}

TEST_F(Money, ASecondDaemonOnTheSameDataIsRefused) {
  start();
  const Finished second =
      run_sluice({"serve", "--listen", "127.0.0.1:0"}, folder.path(), {"KEY_A=another-key"});
  EXPECT_EQ(second.status, 1);
  EXPECT_TRUE(has(second.log, "data_dir"));
  EXPECT_EQ(post(plain_request()).status, 200);
}

TEST_F(Money, ARestingModelDoesNotHideThatABudgetIsSpent) {
  start({.a = dollar_model,
         .b = "price: 0",
         .top = "users: {ann: {limits: {daily_usd: 0}, over_budget: [b]}, bo: {limits: {daily_usd: 0}}}"});
  a.next(replies(429, "", {"Retry-After: 100"}));
  EXPECT_EQ(post(dollar_request).status, 429);
  EXPECT_EQ(post(dollar_request, {"X-Forwarded-User: ann"}).header("x-sluice-model"), "b");
  EXPECT_EQ(post(dollar_request, {"X-Forwarded-User: bo"}).status, 402);
}

TEST_F(Money, UsageThatLacksTheOutputIsAnEstimate) {
  start({.a = dollar_model});
  const std::string text(400, 'x');
  a.next(
      replies(200, R"({"usage":{"prompt_tokens":10},"choices":[{"message":{"content":")" + text + "\"}}]}"));
  a.next(streams(usage_event(10, 0) + text_event(text)));
  for (const std::string& request : {plain_request(), stream_request()}) {
    const Parsed line = log_of(post(request));
    EXPECT_EQ(line["output_tokens"].integer(), 100);
    EXPECT_TRUE(line["estimated"].is_true());
  }
}

TEST_F(Money, AWorkspaceWithAnAtSignKeepsItsSpend) {
  start(
      {.a = dollar_model, .b = "price: 0", .top = R"(workspaces: {web: {}, "*": {limits: {daily_usd: 1}}})"});
  a.always(answers("Hello", 10, 1000));
  EXPECT_EQ(post(dollar_request, {"X-Workspace: web@prod"}).status, 200);
  restart(SIGTERM);
  EXPECT_EQ(post(dollar_request, {"X-Workspace: web@prod"}).status, 402);
  EXPECT_TRUE(
      has(sluice({"budget", "grant", "workspace:web@prd", "1"}).log, "did you mean workspace:web@prod?"));
}

TEST_F(Money, ARevocationThatTheDaemonCannotHearOfFails) {
  start();
  EXPECT_EQ(sluice({"keys", "create", "laptop"}).status, 0);
  std::filesystem::remove(folder.path() / "data/control.sock");
  const Finished revoked = sluice({"keys", "revoke", "laptop"});
  EXPECT_EQ(revoked.status, 1);
  EXPECT_TRUE(has(revoked.log, "takes effect when it restarts"));
  // The teardown's audit needs that socket.
  restart(SIGTERM);
}

}  // namespace
}  // namespace sluice::test
