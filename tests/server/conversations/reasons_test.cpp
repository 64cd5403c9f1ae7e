#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "support/gateway_test.hpp"

namespace sluice::test {
namespace {

class RecordedReasons : public GatewayTest {
 protected:
  nlohmann::json row_of(const Message& response) const {
    const Message found = get("/admin/requests?request=" + response.header("x-request-id"));
    return nlohmann::json::parse(found.body).at("requests").at(0);
  }

  // "a failed, b rest"
  std::string passed_over(const Message& response) const {
    Strings models;
    for (const nlohmann::json row = row_of(response); const auto& each : row["passed_over"])
      models.push_back(each["model"].get<std::string>() + ' ' + each["reason"].get<std::string>());
    return join(models);
  }

  Message post_as(const std::string& agent) const { return post(plain_request(), {"X-Agent-Id: " + agent}); }
};

TEST_F(RecordedReasons, AFailureThenAffinityThenABreaker) {
  start({.defaults = "breaker: {failures: 2, open_for: 1h}"});
  EXPECT_EQ(passed_over(post_as("one")), "");
  a.always(replies(529));
  const Message fell_back = post_as("one");
  EXPECT_EQ(passed_over(fell_back), "a failed");
  EXPECT_TRUE(has(row_of(fell_back)["passed_over"][0]["text"].dump(), "a failed (HTTP 529"));
  nlohmann::json in_tool_loop = nlohmann::json::parse(plain_request());
  const nlohmann::json call{{"id", "c"}, {"function", {{"name", "read"}, {"arguments", "{}"}}}};
  in_tool_loop["messages"].push_back({{"role", "assistant"}, {"tool_calls", {call}}});
  in_tool_loop["messages"].push_back({{"role", "tool"}, {"tool_call_id", "c"}, {"content", "Read."}});
  EXPECT_EQ(passed_over(post(in_tool_loop.dump(), {"X-Agent-Id: one"})), "a affinity");
  post_as("two");
  EXPECT_EQ(passed_over(post_as("three")), "a breaker");
}

TEST_F(RecordedReasons, ARestAndADisabledModel) {
  start();
  a.next(replies(429, "", {"Retry-After: 120"}));
  post_as("one");
  EXPECT_EQ(passed_over(post_as("two")), "a rest");
  EXPECT_EQ(sluice({"disable", "model:b"}).status, 0);
  EXPECT_EQ(passed_over(post_as("three")), "a rest, b disabled");
}

TEST_F(RecordedReasons, ABudgetAndARestriction) {
  start({.a = "price: {input: 1000000, output: 1}, limits: {daily_usd: 0.01}",
         .top = "restrictions: [{name: private, match: {workspace: vault}, providers: [pb]}]"});
  EXPECT_EQ(passed_over(post_as("one")), "a budget");
  const Message restricted = post(plain_request(), {"X-Workspace: vault"});
  EXPECT_EQ(passed_over(restricted), "a restriction");
  EXPECT_EQ(row_of(restricted)["chain"].dump(), R"(["a","b"])");
}

TEST_F(RecordedReasons, ARowKeepsItsChainWhenTheConfigChanges) {
  start();
  const Message response = post_as("one");
  ASSERT_TRUE(reload({.a = "fallback: []"}));
  EXPECT_EQ(row_of(response)["chain"].dump(), R"(["a","b"])");
  EXPECT_EQ(row_of(response)["why"]["is_current"], false);
}

TEST_F(RecordedReasons, ARefusalIsKeptAsTheClientWasToldIt) {
  start({.a = "price: {input: 1, output: 1}, fallback: []",
         .defaults = "max_wait: 10ms",
         .top = "workspaces: {slow: {limits: {rate: 1/h}}, poor: {limits: {daily_usd: 0.000000001}}}"});
  post(plain_request(), {"X-Workspace: slow"});
  for (const auto& [workspace, status] : {std::pair{"slow", 429}, {"poor", 402}}) {
    const Message refused = post(plain_request(), {"X-Workspace: " + std::string(workspace)});
    ASSERT_EQ(refused.status, status);
    nlohmann::json row = row_of(refused);
    EXPECT_EQ(row["refusal"], refused.json()["error"]["message"].text());
    EXPECT_TRUE(has(row["refusal"].dump(), workspace));
    EXPECT_EQ(row["retry_after_ms"].is_number(), refused.headers.has("retry-after"));
    EXPECT_EQ(passed_over(refused), status == 402 ? "a budget" : "") << "a caller's own rate is no model's";
  }
}

TEST_F(RecordedReasons, AClientThatLeavesIsNoFaultOfTheModel) {
  start();
  a.next(stalls());
  auto client = open(stream_request());
  ASSERT_TRUE(a.wait_for_requests(1));
  client.reset();
  ASSERT_TRUE(daemon->logs("client_closed"));
  EXPECT_EQ(get("/admin/requests").json()["requests"].first()["passed_over"].raw(), "[]");
}

TEST_F(RecordedReasons, AFailedDeploymentIsNamed) {
  start_with(R"(
providers: {pa: {base_url: "$A"}, pb: {base_url: "$B"}}
models: {a: {deployments: [{provider: pa}, {provider: pb, weight: 0}]}}
)");
  a.always(replies(529));
  EXPECT_EQ(passed_over(post_as("one")), "a@pa failed");
}

TEST_F(RecordedReasons, AWaitNamesItsLimit) {
  start({.a = "fallback: [], limits: {concurrency: 1}"});
  const Turnstile release;
  a.next(after(release, answers()));
  const auto first = open(plain_request());
  ASSERT_TRUE(a.wait_for_requests(1));
  const auto second = open(plain_request());
  for (const TimePoint deadline = Clock::now() + patience; Clock::now() < deadline;) {
    if (contains(get("/admin/live").body, "has a concurrency of 1")) break;
  }
  release.admit();
  EXPECT_EQ(row_of(first->finish())["waited_for"], nullptr);
  EXPECT_EQ(row_of(second->finish())["waited_for"], "model:a has a concurrency of 1");
}

TEST_F(RecordedReasons, AProvidersWordsAreKeptOnlyOnRequestRedactedAndBounded) {
  const std::string token = "npm_" + std::string(36, 'x');
  const std::string words = fmt::format("Choked on {} and {} {}", key_of_a, token, std::string(5000, 'z'));
  a.always(replies(400, error_json("invalid_request_error", words)));
  start({.a = "fallback: []"});
  const Message refused = post_as("one");
  EXPECT_TRUE(has(refused.body, "Choked on"));
  EXPECT_FALSE(has(row_of(refused).dump(), "Choked"));

  ASSERT_TRUE(reload({.a = "fallback: []", .top = "log: {provider_errors: true}"}));
  const std::string kept = row_of(post_as("one"))["attempts"][0]["error"];
  EXPECT_TRUE(has(kept, "Choked on"));
  EXPECT_FALSE(has(kept, key_of_a));
  EXPECT_FALSE(has(kept, token));
  EXPECT_LE(kept.size(), 600U);
}

}  // namespace
}  // namespace sluice::test
