#include "support/gateway_test.hpp"

namespace sluice::test {
namespace {

using Metrics = GatewayTest;

// The sum over the series whose line has `name` at its start and `labels` anywhere; nothing if there is none.
std::optional<double> sum_of(const Message& scrape, const std::string& name, std::string_view labels = "") {
  std::optional<double> sum;
  for (const auto line : split_list(scrape.body, '\n')) {
    if (line.substr(0, line.find_first_of("{ ")) == name && contains(line, labels))
      sum = sum.value_or(0) + parse_number(line.substr(line.rfind(' ') + 1)).value();
  }
  return sum;
}

TEST_F(Metrics, TheyCountRequestsTokensCostAndFallbacks) {
  start({.a = "price: 0",
         .b = "price: {input: 0, output: 1000}",
         .defaults = "breaker: {failures: 2, open_for: 1h}",
         .top = "workspaces: {api: {limits: {daily_usd: 10}}}"});
  a.always(replies(529));
  b.always(answers("Hello", 10, 1000));
  for (int i = 0; i < 3; ++i)
    EXPECT_EQ(post(stream_request("a", R"(,"max_tokens":1000)"), {"X-Workspace: api"}).status, 200);
  EXPECT_EQ(post(plain_request("unheard-of")).status, 404);
  EXPECT_EQ(get(chat_path).status, 405);
  EXPECT_FALSE(reload_with("nonsense"));

  const Message scrape = get("/metrics");
  EXPECT_TRUE(has(scrape.header("content-type"), "text/plain; version=0.0.4"));
  EXPECT_EQ(sum_of(scrape, "sluice_requests_total", R"(model="b",outcome="ok",route="default",status="200")"),
            3);
  EXPECT_EQ(sum_of(scrape, "sluice_requests_total", R"(model="none",outcome="model_not_found")"), 1);
  EXPECT_EQ(sum_of(scrape, "sluice_turned_away_total"), 1);
  EXPECT_EQ(sum_of(scrape, "sluice_attempts_total", R"(provider="pa",result="unavailable")"), 2);
  EXPECT_EQ(sum_of(scrape, "sluice_fallbacks_total", R"(from="a",to="b")"), 2);
  EXPECT_EQ(sum_of(scrape, "sluice_input_tokens_total", R"(workspace="api")"), 30);
  EXPECT_EQ(sum_of(scrape, "sluice_output_tokens_total"), 3000);
  EXPECT_EQ(sum_of(scrape, "sluice_cost_usd_total"), 3);
  EXPECT_EQ(sum_of(scrape, "sluice_first_output_seconds_count"), 3);
  EXPECT_EQ(sum_of(scrape, "sluice_breaker_open", R"(model="a")"), 1);
  EXPECT_EQ(sum_of(scrape, "sluice_breaker_open", R"(model="b")"), 0);
  EXPECT_EQ(sum_of(scrape, "sluice_budget_limit_usd", R"(scope="workspace:api")"), 10);
  EXPECT_EQ(sum_of(scrape, "sluice_budget_spent_usd", R"(scope="workspace:api")"), 3);
  EXPECT_EQ(sum_of(scrape, "sluice_last_reload_failed"), 1);
  EXPECT_FALSE(has(scrape.body, "unheard-of"));
}

TEST_F(Metrics, TheyShowTheQueue) {
  start({.a = "fallback: [], limits: {concurrency: 1}", .defaults = "hold_headers: 1ms"});
  const Turnstile reply;
  a.always(after(reply, answers()));
  const auto first = open(stream_request());
  ASSERT_TRUE(a.wait_for_requests(1));
  const auto second = open(stream_request());
  ASSERT_EQ(second->head().status, 200);
  const Message busy = get("/metrics");
  EXPECT_EQ(sum_of(busy, "sluice_queue_depth"), 1);
  EXPECT_EQ(sum_of(busy, "sluice_open_requests"), 2);

  reply.admit();
  EXPECT_TRUE(first->finish().complete && second->finish().complete);
  const Message quiet = get("/metrics");
  EXPECT_EQ(sum_of(quiet, "sluice_queue_depth"), 0);
  EXPECT_GT(sum_of(quiet, "sluice_queue_wait_seconds_sum"), 0.001);
}

TEST_F(Metrics, OnceKeysExistTheyNeedTheAdminScope) {
  start({.top = "keys: [{name: ci, key: sk-caller-0123456789}, {name: ops, key: sk-admin-0123456789, scopes: "
                "[admin]}]"});
  EXPECT_EQ(get("/metrics").status, 401);
  EXPECT_EQ(get("/metrics", {"X-Api-Key: sk-caller-0123456789"}).status, 403);
  EXPECT_EQ(get("/metrics", {"Authorization: Bearer sk-admin-0123456789"}).status, 200);
}

TEST_F(Metrics, AbandonedScrapesLeaveTheEndpointWorking) {
  start();
  for (int i = 0; i < 50; ++i) Client(port).send("GET", "/metrics", "");
  EXPECT_EQ(post(plain_request()).status, 200);
  // Those that had begun run on for a moment, and may fill the places.
  Message scrape = get("/metrics");
  for (const TimePoint deadline = Clock::now() + patience; scrape.status == 503 && Clock::now() < deadline;)
    scrape = get("/metrics");
  EXPECT_EQ(sum_of(scrape, "sluice_requests_total"), 1);
}

TEST_F(Metrics, ALabelTakesAThousandValuesAndLosesNoCount) {
  constexpr int requests = 1100;
  start(
      {.top = R"(workspaces: {"*": {limits: {daily_tokens: 1000000}}, listed: {limits: {concurrency: 5}}})"});
  Client client(port);
  for (int i = 0; i < requests; ++i) {
    const std::string workspace = i + 1 < requests ? "w" + std::to_string(i) : "listed";
    ASSERT_EQ(client.send("POST", chat_path, plain_request(), {"X-Workspace: " + workspace}).finish().status,
              200);
  }
  const Message scrape = get("/metrics");
  EXPECT_EQ(occurrences(scrape.body, "sluice_input_tokens_total{"), 1000U);
  EXPECT_EQ(sum_of(scrape, "sluice_input_tokens_total"), 10 * requests);
  EXPECT_EQ(sum_of(scrape, "sluice_input_tokens_total", R"(workspace="other")"), 10 * (requests - 999));
  EXPECT_EQ(sum_of(scrape, "sluice_input_tokens_total", R"(workspace="listed")"), 10);
  EXPECT_LE(occurrences(scrape.body, "sluice_budget_spent_tokens{"), 1000U);
  EXPECT_TRUE(sum_of(scrape, "sluice_budget_spent_tokens", "other").has_value());
}

}  // namespace
}  // namespace sluice::test
