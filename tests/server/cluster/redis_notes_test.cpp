#include <fmt/format.h>

#include <csignal>

#include "support/redis.hpp"

namespace sluice::test {
namespace {

const std::string debug_log = "log: {level: debug}";

// A tool loop after so many calls.
std::string turn(int calls, std::string_view system = "Be brief.") {
  std::string messages =
      fmt::format(R"({{"role":"system","content":"{}"}},{{"role":"user","content":"Fix it."}})", system);
  for (int i = 0; i < calls; ++i) {
    messages += fmt::format(
        R"(,{{"role":"assistant","tool_calls":[{{"id":"c{0}","type":"function","function":{{"name":"read",)"
        R"("arguments":"{{}}"}}}}]}},{{"role":"tool","tool_call_id":"c{0}","content":"result {0}"}})",
        i);
  }
  return fmt::format(R"({{"model":"a","messages":[{}]}})", messages);
}

class RedisNotes : public FleetTest {
 protected:
  testing::AssertionResult hears(std::size_t index, std::string_view kind, std::size_t times = 1) {
    return node(index).daemon->logs(fmt::format(R"("note":"{}")", kind), times);
  }
};

TEST_F(RedisNotes, AProvidersRestHoldsOnEveryNodeAndOnOneThatStartsLater) {
  const Fleet fleet{.nodes = 2, .a = "fallback: [b]", .top = debug_log};
  start(fleet);
  a.next(replies(429, "", {"Retry-After: 600"}));
  EXPECT_EQ(node(0).post(plain_request()).header("x-sluice-model"), "b");
  add_node(fleet, redis.url());
  for (const std::size_t other : {1, 2}) {
    ASSERT_TRUE(hears(other, "rest"));
    EXPECT_EQ(node(other).post(plain_request()).header("x-sluice-model"), "b");
  }
  EXPECT_EQ(a.count(), 1);
}

TEST_F(RedisNotes, AConversationStaysOnItsFallbackAcrossNodesAndRestarts) {
  start({.nodes = 2, .a = "fallback: [b]", .top = debug_log});
  a.next(replies(500));
  EXPECT_EQ(node(0).post(turn(1)).header("x-sluice-model"), "b");
  ASSERT_TRUE(hears(1, "trail"));
  EXPECT_EQ(node(1).post(turn(2)).header("x-sluice-model"), "b");
  node(1).stop(SIGTERM);
  node(1).launch();
  ASSERT_TRUE(hears(1, "trail", 2));
  EXPECT_EQ(node(1).post(turn(3)).header("x-sluice-model"), "b");
  EXPECT_EQ(node(1).post(plain_request()).header("x-sluice-model"), "a");
}

TEST_F(RedisNotes, ACacheMissIsExplainedByTheTurnOnAnotherNode) {
  start({.nodes = 2, .a = "price: {input: 3, cached_input: 0.3, output: 15}", .top = debug_log});
  a.always(answers("Hello", 10'000, 1));
  EXPECT_EQ(node(0).post(turn(1)).status, 200);
  ASSERT_TRUE(hears(1, "trail"));
  EXPECT_EQ(node(1).post(turn(2, "Be thorough.")).status, 200);
  EXPECT_TRUE(node(1).daemon->logs("system_changed"));
}

TEST_F(RedisNotes, ARefreshCountsOnTheOtherNodeAndStopsWhenThatHasTheNextTurn) {
  start({.nodes = 2,
         .a = "price: {input: 3, cached_input: 0.3, output: 15}, quirks: {cache_lifetime: 3s, cache_refresh: "
              "one_token}",
         .defaults = "keep_warm: 1min",
         .top = debug_log});
  a.always(replies(
      200,
      R"({"choices":[{"message":{"content":"Hello"},"finish_reason":"stop"}],"usage":)"
      R"({"prompt_tokens":9000,"completion_tokens":1,"prompt_tokens_details":{"cached_tokens":9000}}})"));
  EXPECT_EQ(node(0).post(turn(1)).status, 200);
  ASSERT_TRUE(hears(1, "refresh", 2));
  EXPECT_EQ(node(1).post(turn(2)).status, 200);
  EXPECT_GT(node(1).get("/admin/spend").json()["saved"]["warming_usd"].number(), 0);
  ASSERT_TRUE(hears(0, "trail"));
  EXPECT_EQ(node(0).metric("sluice_warm_prompts"), 0);
  EXPECT_EQ(node(1).metric("sluice_warm_prompts"), 1);
}

TEST_F(RedisNotes, AConversationKeepsItsKeyOfAPool) {
  start({.nodes = 2, .provider_a = "api_key: [first-key, second-key]", .top = debug_log});
  node(0).post(plain_request(), {"X-Agent-Id: one"});
  node(0).post(plain_request(), {"X-Agent-Id: two"});
  ASSERT_TRUE(hears(1, "key", 2));
  node(1).post(plain_request(), {"X-Agent-Id: two"});
  EXPECT_EQ(a.requests().at(1).header("authorization"), "Bearer second-key");
  EXPECT_EQ(a.requests().at(2).header("authorization"), "Bearer second-key");
}

TEST_F(RedisNotes, ATitleGetsTheFolderThatItsConversationNamedElsewhere) {
  start({.nodes = 2, .top = debug_log});
  const HeaderLines session{"User-Agent: opencode/1.0", "X-Session-Id: one"};
  node(0).post(turn(0, "Working directory: /srv/billing"), session);
  ASSERT_TRUE(hears(1, "workspace"));
  node(1).post(plain_request(), session);
  EXPECT_TRUE(node(1).daemon->logs(R"("workspace":"billing")"));
}

TEST_F(RedisNotes, ALateOverflowIsARealOneOnAnyNodeWithoutTheProvidersWords) {
  start({.nodes = 2, .defaults = "hold_headers: 0", .top = debug_log});
  const Turnstile late;
  a.always(after(late, replies(400, error_json("invalid_request_error",
                                               "This model's maximum context length is 8192: a quotation"))));
  const auto first = node(0).enqueue();
  late.admit();
  EXPECT_TRUE(first->sees("context_length_exceeded"));
  ASSERT_TRUE(hears(1, "overflow"));
  const Message retry = node(1).post(stream_request());
  EXPECT_EQ(retry.status, 400);
  EXPECT_TRUE(has(retry.body, "prompt is too long"));
  EXPECT_EQ(a.count(), 1);
  EXPECT_FALSE(has(redis.command("XRANGE sluice:1:notes - +"), "quotation"));
}

TEST_F(RedisNotes, WhatIsNoNoteIsPassedOver) {
  start({.nodes = 2, .top = debug_log});
  for (const char* entry : {"who short", "who 0123456701234567", "one 1 two 2"})
    EXPECT_TRUE(redis.command(std::string("XADD sluice:1:notes * ") + entry).starts_with('$'));
  EXPECT_EQ(node(0).post(plain_request()).status, 200);
  EXPECT_TRUE(hears(1, "trail"));
}

}  // namespace
}  // namespace sluice::test
