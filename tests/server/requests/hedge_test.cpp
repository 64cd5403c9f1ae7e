#include <csignal>

#include "support/gateway_test.hpp"

namespace sluice::test {
namespace {

const std::string soon = "hedge_after: 20ms";
const std::string priced = "price: {input: 1000, output: 1000}";

class Hedge : public GatewayTest {
 protected:
  // The first model answers only once the hedge was due, which the stream's keep-alives mark.
  Message answer_slowly(const HeaderLines& headers = {}) {
    const Turnstile slow;
    a.next(after(slow, answers("slow")));
    const auto client = open(stream_request(), headers);
    client->head();
    slow.admit();
    return client->finish();
  }
  // The first model never answers, and the second does once the first has been asked.
  Message answer_by_hedge(const std::string& request) {
    a.next(stalls(role_event()));
    b.next([this, count = a.count() + 1](ProviderCall& call) {
      if (a.wait_for_requests(count)) answers("hedge")(call);
    });
    return post(request);
  }

  const std::string soon_and_marked = soon + ", hold_headers: 150ms";
};

TEST_F(Hedge, TheFirstOutputWinsAndBothAreRecorded) {
  start({.a = priced, .b = priced, .defaults = soon});
  for (const std::string& request : {stream_request(), plain_request()}) {
    const Message response = answer_by_hedge(request);
    EXPECT_EQ(response.header("x-sluice-model"), "b");
    EXPECT_EQ(response.header("x-sluice-attempts"), "2");
    EXPECT_EQ(occurrences(response.body, "hedge"), 1);
    EXPECT_TRUE(a.wait_until_quiet());
    const std::string attempts = log_of(response)["attempts"].text();
    EXPECT_TRUE(has(attempts, "a: cancelled: another model answered first"));
    EXPECT_TRUE(has(attempts, "b (hedge): ok"));
  }
  const Parsed spent = report({"--by", "model"});
  EXPECT_EQ(spent["total"]["requests"].integer(), 2);
  EXPECT_TRUE(spent["rows"].last()["model"].is("a"));
  EXPECT_GT(spent["rows"].last()["cost_usd"].number(), 0);
}

TEST_F(Hedge, ARetryAfterOneThatBrokeWhileBufferedIsChargedToTheCaller) {
  const std::string price = "price: {input: 0, output: 1000}, max_output_tokens: 1000";
  start({.a = price,
         .b = price,
         .defaults = soon + ", delivery: whole",
         .top = "workspaces: {api: {limits: {daily_usd: 2.5}}}"});
  const auto answer_by_retry = [&] {
    a.next(stalls()).next(answers("retry", 10, 1000));
    b.next([this, count = a.count() + 1](ProviderCall& call) {
      if (a.wait_for_requests(count)) call.open_stream().send(role_event() + text_event("x"));
    });
    return post(stream_request(), {"X-Workspace: api"});
  };
  EXPECT_TRUE(has(answer_by_retry().body, "retry"));
  a.next(answers("plain", 10, 1000));
  EXPECT_EQ(post(stream_request(), {"X-Workspace: api"}).status, 200);
  EXPECT_EQ(post(stream_request(), {"X-Workspace: api"}).status, 402);
}

TEST_F(Hedge, OnlyAMoveAfterAFailureCountsAsAFallback) {
  start({.defaults = soon});
  answer_by_hedge(stream_request());
  const Turnstile slow;
  a.next(after(slow, answers("slow")));
  b.next(stalls());
  const auto client = open(stream_request());
  ASSERT_TRUE(b.wait_for_requests(2));
  slow.admit();
  EXPECT_EQ(client->finish().header("x-sluice-model"), "a");
  EXPECT_FALSE(has(get("/metrics").body, "sluice_fallbacks_total{"));

  ASSERT_TRUE(reload({.defaults = "hedge_after: 1h"}));
  a.next(replies(529));
  EXPECT_EQ(post(stream_request(), {"X-Agent-Id: another"}).header("x-sluice-model"), "b");
  const std::string metrics = get("/metrics").body;
  EXPECT_EQ(occurrences(metrics, "sluice_fallbacks_total{"), 1);
  EXPECT_TRUE(has(metrics, R"(sluice_fallbacks_total{from="a",to="b"} 1)"));
}

TEST_F(Hedge, TheFirstModelMayStillWin) {
  start({.defaults = soon});
  const Turnstile slow;
  a.next(after(slow, answers("slow")));
  b.next(stalls());
  const auto client = open(stream_request());
  ASSERT_TRUE(b.wait_for_requests(1));
  slow.admit();
  const Message response = client->finish();
  EXPECT_EQ(response.header("x-sluice-model"), "a");
  EXPECT_TRUE(has(log_of(response)["attempts"].text(), "b (hedge): cancelled"));
}

TEST_F(Hedge, AQuickAnswerOrFailureNeedsNone) {
  start({.defaults = "hedge_after: 1h"});
  EXPECT_EQ(post(stream_request()).header("x-sluice-attempts"), "1");
  a.next(replies(529));
  const Message response = post(stream_request());
  EXPECT_EQ(response.header("x-sluice-model"), "b");
  EXPECT_FALSE(has(log_of(response)["attempts"].text(), "hedge"));
}

TEST_F(Hedge, OneThatFailsLeavesTheOtherRunning) {
  start({.defaults = soon});
  const Turnstile first;
  const Turnstile second;
  a.next(after(first, replies(529)));
  b.next(after(second, answers("hedge")));
  const auto client = open(stream_request());
  ASSERT_TRUE(b.wait_for_requests(1));
  first.admit();
  EXPECT_TRUE(a.wait_until_quiet());
  second.admit();
  EXPECT_TRUE(has(client->finish().body, "hedge"));

  const Turnstile slow;
  a.next(after(slow, answers("slow")));
  b.next(replies(529));
  const auto next = open(stream_request());
  ASSERT_TRUE(b.wait_for_requests(2) && b.wait_until_quiet());
  slow.admit();
  EXPECT_TRUE(has(next->finish().body, "slow"));
}

TEST_F(Hedge, AfterABurstOneRequestInTenGetsOne) {
  start({.defaults = soon_and_marked, .top = "routes: [{name: quick, match: {task: x}, hedge_after: off}]"});
  for (int i = 0; i < 3; ++i) EXPECT_TRUE(has(answer_by_hedge(stream_request()).body, "hedge"));
  EXPECT_TRUE(has(answer_slowly().body, "slow"));
  EXPECT_EQ(b.count(), 3);
  for (int i = 0; i < 6; ++i) post(stream_request());
  EXPECT_TRUE(has(answer_by_hedge(stream_request()).body, "hedge"));
  EXPECT_TRUE(has(answer_slowly().body, "slow"));
  EXPECT_TRUE(has(answer_slowly({"X-Task: x"}).body, "slow"));
  EXPECT_EQ(b.count(), 4);
}

TEST_F(Hedge, ItObeysLimitsAndBudgets) {
  start({.a = priced + ", max_output_tokens: 1000",
         .b = priced + ", max_output_tokens: 1000",
         .defaults = soon_and_marked,
         .top = "workspaces: {narrow: {limits: {concurrency: 1}}, poor: {limits: {daily_usd: 1.5}}}"});
  for (const char* workspace : {"X-Workspace: narrow", "X-Workspace: poor"})
    EXPECT_TRUE(has(answer_slowly({workspace}).body, "slow"));
  EXPECT_EQ(b.count(), 0);
}

TEST_F(Hedge, TheWinnerHoldsOneSlotAndAHangUpFreesIt) {
  start({.defaults = soon + ", max_wait: 0", .top = "workspaces: {default: {limits: {concurrency: 2}}}"});
  a.always(stalls());
  b.next(stalls(text_event("begun")));
  auto client = open(stream_request());
  EXPECT_TRUE(client->sees("begun"));
  EXPECT_EQ(post(stream_request("b")).status, 200);
  client.reset();
  EXPECT_TRUE(b.wait_until_quiet());
}

TEST_F(Hedge, SoDoesAWinnerWhoseAnswerIsHeld) {
  start({.defaults = soon + ", delivery: whole", .top = "workspaces: {default: {limits: {concurrency: 2}}}"});
  a.always(stalls());
  b.next(stalls(text_event("begun")));
  const auto held = open(stream_request());
  ASSERT_TRUE(b.wait_for_requests(1));
  EXPECT_EQ(post(stream_request("b")).status, 200);
}

TEST_F(Hedge, AHangUpEndsBothCalls) {
  start({.defaults = soon});
  a.next(stalls());
  b.next(stalls());
  auto client = open(stream_request());
  ASSERT_TRUE(b.wait_for_requests(1));
  client.reset();
  EXPECT_TRUE(daemon->logs("client_closed"));
}

TEST_F(Hedge, ACrashLeavesBothOnRecord) {
  start({.a = priced, .b = priced, .defaults = soon});
  a.next(stalls());
  b.next(stalls());
  const auto client = open(stream_request());
  ASSERT_TRUE(b.wait_for_requests(1));
  restart(SIGKILL);
  const Parsed spent = report({"--by", "model"});
  EXPECT_EQ(std::ranges::distance(spent["rows"]), 2);
  EXPECT_EQ(spent["total"]["requests"].integer(), 1);
}

TEST_F(Hedge, AWinnerThatBreaksWhileHeldIsFollowedByAnother) {
  start({.defaults = soon + ", delivery: whole, hedge_percent: 100"});
  a.next(stalls());
  b.next(streams(text_event("half")));
  const Message response = post(stream_request());
  EXPECT_FALSE(has(response.body, "half"));
  EXPECT_EQ(occurrences(response.body, "Hello"), 1);
}

}  // namespace
}  // namespace sluice::test
