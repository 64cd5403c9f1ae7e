#include <fmt/format.h>

#include "support/dialect_test.hpp"

namespace sluice::test {
namespace {

using nlohmann::json;

// A Chat conversation, as an agent keeps it.
struct Chat {
  json request = json::parse(R"({"model":"a","tools":[{"type":"function","function":{"name":"read"}}],
    "messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"Fix it."}]})");
  int calls = 0;

  json& messages() { return request["messages"]; }
  Chat& call(const std::string& arguments, const std::string& result) {
    const std::string id = "call_" + std::to_string(++calls);
    const json function{{"name", "read"}, {"arguments", arguments}};
    messages().push_back({{"role", "assistant"},
                          {"tool_calls", {{{"id", id}, {"type", "function"}, {"function", function}}}}});
    messages().push_back({{"role", "tool"}, {"tool_call_id", id}, {"content", result}});
    return *this;
  }
  Chat& step() { return call("{}", "result " + std::to_string(calls)); }
  Chat& say(const std::string& text) {
    messages().push_back({{"role", "user"}, {"content", text}});
    return *this;
  }
  Chat& new_question() {
    messages().push_back({{"role", "assistant"}, {"content", "Done."}});
    return say("And now?");
  }
  std::string body() const { return request.dump(); }
};

Script uses(std::int64_t input, std::int64_t cached, std::string_view more = "") {
  return replies(
      200,
      fmt::format(
          R"({{"choices":[{{"message":{{"role":"assistant","content":"Hi"{}}},"finish_reason":"stop"}}],)"
          R"("usage":{{"prompt_tokens":{},"completion_tokens":1,"prompt_tokens_details":{{"cached_tokens":{}}}}}}})",
          more, input, cached));
}

class Conversation : public GatewayTest {
 protected:
  std::string model_for(const Chat& chat) { return post(chat.body()).header("x-sluice-model"); }
  std::string miss_of(const Chat& chat, const HeaderLines& headers = {}) {
    return log_of(post(chat.body(), headers))["cache_miss"].text();
  }

  const std::string priced = "price: {input: 3, cached_input: 0.3, output: 15}";
  Chat chat;
};

TEST_F(Conversation, EachMissGetsItsCauseAndCost) {
  start({.a = priced, .b = priced, .provider_a = "api_key: [first-key, second-key]"});
  a.always(uses(10'000, 0));
  b.always(uses(10'000, 0));
  EXPECT_EQ(miss_of(chat), "");
  a.next(uses(10'000, 9'500));
  EXPECT_EQ(miss_of(chat.step()), "");
  EXPECT_EQ(miss_of(chat.step()), "expired");
  chat.request["tools"][0]["function"]["description"] = "Reads.";
  EXPECT_EQ(miss_of(chat.step()), "tools_changed");
  chat.messages()[0]["content"] = "Be brieF.";
  EXPECT_EQ(miss_of(chat.step()), "system_changed");
  chat.messages()[3]["content"] = "[removed]";
  EXPECT_EQ(miss_of(chat.step()), "history_rewritten");
  chat.request["reasoning_effort"] = "high";
  EXPECT_EQ(miss_of(chat.step()), "settings_changed");
  a.next(replies(401));
  EXPECT_EQ(miss_of(chat.step()), "key_changed");
  a.next(replies(529));
  b.next(uses(10'000, 4'000));
  EXPECT_EQ(miss_of(chat.step()), "model_changed");

  std::map<std::string, std::string> costs;
  const Parsed misses = report({"--by", "cache_miss"});
  for (const wire::Json row : misses["rows"]) costs[row["cache_miss"].text()] = row["miss_cost_usd"].raw();
  EXPECT_EQ(costs, (std::map<std::string, std::string>{{"", "0"},
                                                       {"expired", "0.027"},
                                                       {"tools_changed", "0.027"},
                                                       {"system_changed", "0.027"},
                                                       {"history_rewritten", "0.027"},
                                                       {"settings_changed", "0.027"},
                                                       {"key_changed", "0.027"},
                                                       {"model_changed", "0.0162"}}));
}

TEST_F(Conversation, MovedMarksTitlesAndSubagentsAreNoMiss) {
  start({.a = priced});
  const HeaderLines named{"X-Agent-Id: one"};
  a.always(uses(10'000, 0));
  EXPECT_EQ(miss_of(chat.step(), named), "");

  Chat other;
  other.messages()[0]["content"] = "You search.";
  other.messages()[1]["content"] = "Find it.";
  EXPECT_EQ(miss_of(other, named), "");
  EXPECT_EQ(miss_of(Chat(other).say("A title?").new_question(), {"X-Agent-Id: one", "X-Task: summary"}), "");

  chat.messages()[3]["content"] =
      json::parse(R"([{"type":"text","text":"result 0","cache_control":{"type":"ephemeral"}}])");
  EXPECT_EQ(miss_of(chat.step(), named), "expired");
  chat.messages()[1]["content"] = "A summary of it all.";
  EXPECT_EQ(miss_of(chat.step(), named), "history_rewritten");
}

TEST_F(Conversation, AModelWithNoCacheHasNoMisses) {
  start({.a = "price: {input: 3, output: 15}"});
  a.always(uses(10'000, 0));
  post(chat.body());
  EXPECT_EQ(miss_of(chat.step()), "");
}

TEST_F(Conversation, ItStaysOnItsPooledKeyWhileOthersTakeTurns) {
  start({.provider_a = "api_key: [first-key, second-key, third-key]"});
  Chat other;
  other.messages()[1]["content"] = "Another task.";
  for (int turn = 0; turn < 4; ++turn) {
    post(chat.step().body());
    post(other.step().body());
  }
  const auto sent = a.requests();
  EXPECT_NE(sent[0].header("authorization"), sent[1].header("authorization"));
  for (std::size_t i = 2; i < sent.size(); ++i)
    EXPECT_EQ(sent[i].header("authorization"), sent[i % 2].header("authorization"));
}

TEST_F(Conversation, AfterAFallbackItReturnsAtTheUsersNextTurnAndDoesNotFlap) {
  start();
  a.next(replies(529));
  EXPECT_EQ(model_for(chat), "b");
  EXPECT_EQ(model_for(chat.step()), "b");
  EXPECT_EQ(model_for(chat), "b");
  EXPECT_EQ(model_for(chat.step().say("<environment_details>")), "b");
  EXPECT_EQ(a.count(), 1);
  EXPECT_EQ(model_for(chat.new_question()), "a");

  a.next(replies(529));
  EXPECT_EQ(model_for(chat.step()), "b");
  EXPECT_EQ(model_for(chat.new_question()), "b");
  EXPECT_EQ(model_for(Chat()), "a");
}

TEST_F(Conversation, InAToolLoopItReturnsInTimeUnlessTheLoopHoldsReasoning) {
  start({.defaults = "return_after: 1ms"});
  // A request on which both models fail once takes a back-off.
  const auto let_time_pass = [&] {
    a.next(replies(529));
    b.next(replies(529));
    post(plain_request());
  };
  a.next(replies(529));
  EXPECT_EQ(model_for(chat), "b");
  let_time_pass();
  EXPECT_EQ(model_for(chat.step()), "a");

  a.next(replies(529));
  b.next(uses(10, 0, R"(,"reasoning_content":"Hm.")"));
  EXPECT_EQ(model_for(chat.step()), "b");
  let_time_pass();
  EXPECT_EQ(model_for(chat.step()), "b");
  EXPECT_EQ(model_for(chat.step()), "b");
  EXPECT_EQ(model_for(chat.new_question()), "a");
}

TEST_F(Conversation, AKeptModelThatFailsGivesWayToTheFirst) {
  start();
  a.next(replies(529));
  post(chat.body());
  b.next(replies(400));
  EXPECT_EQ(model_for(chat.step()), "a");
}

TEST_F(Conversation, ALoopIsFlaggedOnceInTheWebhookAndStillServed) {
  start({.top = "alerts: {webhook: \"$B/hook\"}"});
  b.always(replies(200, "{}"));
  for (int turn = 1; turn <= 6; ++turn) {
    const Message response = post(
        chat.call("{}", std::string(prompt_text)).say("<environment_details>" + std::to_string(turn)).body());
    EXPECT_EQ(response.status, 200);
    EXPECT_EQ(log_of(response)["loop_repeats"].integer().value_or(0), turn < 5 ? 0 : turn);
  }
  ASSERT_TRUE(b.wait_for_requests(1));
  EXPECT_TRUE(has(b.requests()[0].body, "same result 5 times running"));
  EXPECT_FALSE(has(b.requests()[0].body, prompt_text));
  EXPECT_EQ(b.count(), 1);
}

TEST_F(Conversation, RetriesProgressAndRepeatedQuestionsAreNoLoop) {
  start({.defaults = "loop_guard: {action: stop, repeats: 3}"});
  chat.call("{}", "same").call("{}", "same");
  for (int retry = 0; retry < 5; ++retry) EXPECT_EQ(post(chat.body()).status, 200);
  const std::string filler(500, 'x');
  for (const char* middle : {"1", "2", "3"})
    EXPECT_EQ(post(chat.call("{}", fmt::format("{0}{1}{0}", filler, middle)).body()).status, 200);
  for (const char* arguments : {"[1]", "[2]", "[3]"})
    EXPECT_EQ(post(chat.call(arguments, "same").body()).status, 200);
  for (int turn = 0; turn < 4; ++turn)
    EXPECT_EQ(post(chat.new_question().call("{}", "same").body()).status, 200);
}

TEST_F(Conversation, AnAgentsNotesInsideAResultHideNoLoop) {
  start();
  for (const std::string_view result :
       {"Chunk ID: {0}\nWall time: 0.{0} seconds\nOutput:\nsame", "same\n<system-reminder>{0} tokens"}) {
    Chat looping;
    for (int turn = 0; turn < 5; ++turn) looping.call("{}", fmt::format(fmt::runtime(result), turn));
    EXPECT_EQ(log_of(post(looping.body()))["loop_repeats"].integer(), 5) << result;
  }
}

TEST_F(Conversation, APersonEndsAToolLoopAlsoRightAfterAResultOrInsideOne) {
  start({.defaults = "loop_guard: {action: stop, repeats: 2}"});
  a.next(replies(529));
  b.always(uses(10, 0, R"(,"reasoning_content":"Hm.")"));
  EXPECT_EQ(model_for(chat), "b");
  EXPECT_EQ(model_for(chat.call("{}", "<user_message>Now the tests.</user_message>")), "a");
  for (int turn = 0; turn < 3; ++turn) chat.call("{}", "1 failed").say("I changed it. Run them again.");
  for (int retry = 0; retry < 2; ++retry) EXPECT_EQ(post(chat.body()).status, 200);
}

using Loop = DialectTest;

TEST_F(Loop, StoppingRefusesUntilSomeoneSpeaksInEachDialect) {
  start_dialects("routes: [{name: strict, loop_guard: {action: stop, repeats: 3}}]");
  int calls = 0;
  for (const Dialect client : client_dialects) {
    json request = first_request(client, "openai", true);
    for (int turn = 0; turn < 3; ++turn) {
      std::string call = call_event("{}");
      replace_all(call, "call_1", "call_" + std::to_string(++calls));
      a.next(streams(fmt::format("{}{}{}{}", role_event(), call, finish_event("tool_calls"), done_event)));
      request = next_request(client, request, see(client, request), false);
    }
    for (int retry = 0; retry < 2; ++retry) {
      const Message refusal = ask(client, request);
      EXPECT_EQ(refusal.status, 400) << name_of(client);
      EXPECT_EQ(refusal.header("x-should-retry"), "false");
      EXPECT_TRUE(has(refusal.body, "same result 3 times running"));
    }
    request[client == Dialect::responses ? "input" : "messages"].push_back(
        {{"role", "user"}, {"content", "Try another way."}});
    EXPECT_EQ(see(client, request).text, "Hello");
  }
}

}  // namespace
}  // namespace sluice::test
