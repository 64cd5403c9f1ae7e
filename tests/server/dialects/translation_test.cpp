#include <csignal>
#include <random>

#include "support/dialect_test.hpp"

namespace sluice::test {
namespace {

using enum Dialect;
using nlohmann::json;
using Translated = DialectTest;

const std::string gemini_hello =
    R"({"candidates":[{"content":{"parts":[{"text":"Hello"}]},"finishReason":"STOP"}]})";

Script cut_at_random(const std::string& bytes, std::uint32_t seed) {
  return [=](ProviderCall& call) {
    std::mt19937 random(seed);
    call.open_stream();
    for (std::size_t at = 0, size = 0; at < bytes.size(); at += size) {
      size = 1 + random() % (random() % 2 == 0 ? 5 : 500);
      call.send(std::string_view(bytes).substr(at, size));
    }
    call.end_stream();
  };
}

TEST_F(Translated, EachCallHasItsOwnIndexAndNoArgumentsIsAnEmptyObject) {
  start_dialects();
  a.always(streams(events(
      {R"({"type":"message_start","message":{"usage":{"input_tokens":9}}})",
       R"({"type":"content_block_start","index":0,"content_block":{"type":"text","text":"Three."}})",
       R"({"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"x","name":"read","input":{}}})",
       R"({"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":"{\"p\":1}"}})",
       R"({"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"y","name":"read","input":{}}})",
       R"({"type":"content_block_stop","index":2})",
       R"({"type":"content_block_start","index":3,"content_block":{"type":"tool_use","id":"z","name":"read","input":{"p":3}}})",
       R"({"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":4}})",
       R"({"type":"message_stop"})"})));
  for (const Dialect client : {openai, responses}) {
    const Seen seen = see(client, first_request(client, "anthropic", true));
    EXPECT_EQ(seen.text, "Three.");
    EXPECT_EQ(seen.calls,
              (std::vector<SeenCall>{
                  {"x", "read", R"({"p":1})"}, {"y", "read", "{}"}, {"z", "read", R"({"p":3})"}}));
  }
}

TEST_F(Translated, ItemsWithNoIndexAreToldApartByTheirIds) {
  start_dialects();
  a.always(streams(events(
      {R"({"type":"response.output_item.added","item":{"type":"message","id":"m"}})",
       R"({"type":"response.output_text.delta","item_id":"m","delta":"Two."})",
       R"({"type":"response.output_item.added","item":{"type":"function_call","call_id":"x","name":"read"}})",
       R"({"type":"response.output_item.added","item":{"type":"function_call","call_id":"y","name":"read"}})",
       R"({"type":"response.function_call_arguments.delta","item_id":"x","delta":"{\"p\":1}"})",
       R"({"type":"response.function_call_arguments.delta","item_id":"y","delta":"{\"p\":2}"})",
       R"({"type":"response.output_item.done","item":{"type":"message","id":"m","content":[{"text":"Two."}]}})",
       R"({"type":"response.output_item.done","item":{"type":"function_call","call_id":"x","arguments":"{\"p\":1}"}})",
       R"({"type":"response.output_item.done","item":{"type":"function_call","call_id":"y","arguments":"{\"p\":2}"}})",
       R"({"type":"response.completed","response":{"status":"completed"}})"})));
  for (const Dialect client : {openai, anthropic}) {
    const Seen seen = see(client, first_request(client, "responses", true));
    EXPECT_EQ(seen.text, "Two.");
    EXPECT_EQ(seen.calls, (std::vector<SeenCall>{{"x", "read", R"({"p":1})"}, {"y", "read", R"({"p":2})"}}));
  }
}

TEST_F(Translated, InterleavedPiecesBecomeOneBlockAtATime) {
  start_dialects();
  a.always(streams(
      events(
          {R"({"choices":[{"delta":{"reasoning_content":"r1"}}]})",
           R"({"choices":[{"delta":{"content":"t1"}}]})",
           R"({"choices":[{"delta":{"tool_calls":[{"index":4,"id":"x","function":{"name":"read","arguments":"{\"p\""}}]}}]})",
           R"({"choices":[{"delta":{"reasoning_content":"r2"}}]})",
           R"({"choices":[{"delta":{"tool_calls":[{"index":5,"id":"y","function":{"name":"read","arguments":"{\"p\""}}]}}]})",
           R"({"choices":[{"delta":{"content":"t2"}}]})",
           R"({"choices":[{"delta":{"tool_calls":[{"index":5,"function":{"arguments":":2}"}},{"index":4,"function":{"arguments":":1}"}}]}}]})",
           R"({"choices":[{"delta":{},"finish_reason":"stop"}]})"}) +
      done_event));
  for (const Dialect client : {anthropic, responses}) {
    const Seen seen = see(client, first_request(client, "openai", true));
    EXPECT_EQ(seen.reasoning + seen.text, "r1r2t1t2");
    EXPECT_EQ(seen.calls, (std::vector<SeenCall>{{"x", "read", R"({"p":1})"}, {"y", "read", R"({"p":2})"}}));
  }
}

TEST_F(Translated, TheFinishReasonComesFromTheWholeStream) {
  start_dialects();
  for (const auto& [given, expected] :
       {std::pair{"STOP", "tool_calls"}, {"MAX_TOKENS", "length"}, {"SAFETY", "content_filter"}}) {
    a.always(streams(events({R"({"candidates":[{"content":{"parts":[{"functionCall":{"name":"read"}}]}}]})",
                             json{{"candidates", {{{"finishReason", given}}}}}.dump()})));
    for (const Dialect client : client_dialects) {
      const Seen seen = see(client, first_request(client, "gemini", true));
      EXPECT_EQ(seen.finish, expected);
      EXPECT_TRUE(seen.calls.at(0).id.starts_with("call_"));
    }
  }
}

TEST_F(Translated, OddIdsAreMappedAlikeOnEveryTurnAndNeverCollide) {
  start_dialects();
  a.always(replies(200, messages_hello));
  const json request = R"({"model":"anthropic","messages":[{"role":"user","content":"Go."},
    {"role":"assistant","tool_calls":[{"id":"f.read:0","function":{"name":"read"}},{"id":"f:read.0","function":{"name":"read"}}]},
    {"role":"tool","tool_call_id":"f:read.0","content":[{"type":"text","text":"b1"},{"type":"text","text":"b2"}]},
    {"role":"tool","tool_call_id":"f.read:0","content":"a"}]})"_json;
  see(openai, request);
  see(openai, request);
  EXPECT_EQ(a.requests()[0].body, a.requests()[1].body);
  const json turns = last_body(a)["messages"];
  const json& calls = turns[1]["content"];
  const json& results = turns[2]["content"];
  EXPECT_EQ(calls[0]["id"].get<std::string>().find_first_of(".:"), std::string::npos);
  EXPECT_NE(calls[0]["id"], calls[1]["id"]);
  ASSERT_EQ(results.size(), 2);
  EXPECT_EQ(results[1]["tool_use_id"], calls[1]["id"]);
  EXPECT_EQ(results[1]["content"].size(), 2);
}

TEST_F(Translated, ASchemaIsRewrittenOnlyWhereItMustBeAndByPosition) {
  start_dialects();
  const json schema =
      R"({"$schema":"s","type":"object","additionalProperties":false,"$defs":{"d":{"const":1}},
    "properties":{"$schema":{"$ref":"#/$defs/d"},"anyOf":{"type":["string","null"]}}})"_json;
  json request = first_request(openai, "gemini", false);
  request["tools"][0]["function"]["parameters"] = schema;
  a.next(replies(200, gemini_hello)).next(replies(200, messages_hello));
  see(openai, request);
  EXPECT_EQ(last_body(a)["tools"][0]["functionDeclarations"][0]["parametersJsonSchema"], schema);

  request["model"] = "anthropic";
  request["tools"][0]["function"]["parameters"]["anyOf"] = R"([{"properties":{"more":{}}}])"_json;
  see(openai, request);
  json merged = schema;
  merged["properties"]["more"] = json::object();
  EXPECT_EQ(last_body(a)["tools"][0]["input_schema"], merged);
}

TEST_F(Translated, WhatIsNewPassesInItsOwnDialectAndIsNamedInAnother) {
  start_dialects();
  const HeaderLines headers{"anthropic-beta: new-beta", "anthropic-version: 2026-10-21"};
  const std::string rest =
      R"(", "new_field": {"a": 1.0}, "max_tokens":9,"stream":true,"messages":[{"role":"user","content":"Hi"}]})";
  const std::string answer =
      events({R"({"type":"message_start"})", R"({"type":"new_event"})",
              R"({"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":1}})",
              R"({"type":"message_stop"})"});
  a.next([&](ProviderCall& call) {
    call.open_stream({"anthropic-new: yes"}).send(answer);
    call.end_stream();
  });
  const Message relayed = post(R"({"model":"anthropic)" + rest, headers, "/v1/messages?beta=true");
  EXPECT_EQ(relayed.body, answer);
  EXPECT_EQ(relayed.header("anthropic-new"), "yes");
  const Message sent = a.requests().back();
  EXPECT_EQ(sent.body, R"({"model":"claude-haiku-4-5)" + rest);
  EXPECT_EQ(sent.target(), "/v1/messages?beta=true");
  EXPECT_EQ(sent.header("anthropic-beta") + ' ' + sent.header("anthropic-version"), "new-beta 2026-10-21");

  const Message translated = post(R"({"model":"openai)" + rest, headers, "/v1/messages?beta=true");
  EXPECT_EQ(translated.header("x-sluice-dropped"), "new_field, anthropic-beta");
  EXPECT_EQ(log_of(translated)["dropped"].text(), "new_field, anthropic-beta");
  EXPECT_FALSE(has(a.requests().back().body, "new_field"));
  EXPECT_FALSE(a.requests().back().headers.has("anthropic-beta"));
}

TEST_F(Translated, StoredStateSkipsTheModelsThatCannotReachIt) {
  start_dialects();
  json request = first_request(responses, "openai", false);
  request["previous_response_id"] = "resp_1";
  const Message refused = ask(responses, request);
  EXPECT_EQ(refused.status, 400);
  EXPECT_TRUE(has(refused.body, "previous_response_id"));
  b.next(replies(200, R"({"status":"completed","output":[]})"));
  EXPECT_EQ(ask(responses, request, {"X-Failover-Chain: openai, responses-2"}).header("x-sluice-model"),
            "responses-2");
  EXPECT_EQ(a.count(), 0);
}

TEST_F(Translated, AProvidersRefusalComesInTheClientsDialect) {
  start_dialects();
  a.always(replies(400, R"({"error":{"code":400,"message":"No such field.","status":"INVALID_ARGUMENT"}})"));
  const Message response = ask(anthropic, first_request(anthropic, "gemini", true));
  EXPECT_EQ(response.status, 400);
  EXPECT_EQ(response.json()["type"].text(), "error");
  EXPECT_TRUE(has(response.json()["error"]["message"].text(), "No such field."));
}

TEST_F(Translated, KeepAlivesFitTheDialectBeforeAndInsideAnAnswer) {
  start_dialects("routes: [{name: held, hold_headers: 10ms, keepalive: 10ms}]");
  for (const auto& [client, early, late] : {std::tuple{anthropic, "event: ping", "event: ping"},
                                            {responses, "event: response.created", "event: keepalive"}}) {
    const Turnstile turnstile;
    a.next([turnstile](ProviderCall& call) {
      turnstile.wait();
      call.open_stream().send(text_event("Hello"));
      turnstile.wait();
      call.send(finish_event() + done_event);
      call.end_stream();
    });
    const auto stream = open(first_request(client, "openai", true).dump(), {}, path_of(client));
    ASSERT_TRUE(stream->sees(early, 2));
    turnstile.admit(1);
    ASSERT_TRUE(stream->sees("Hello"));
    ASSERT_TRUE(stream->sees(late, occurrences(stream->head().body, late) + 1));
    turnstile.admit(1);
    EXPECT_EQ(read_answer(client, stream->finish().body).text, "Hello");
  }
}

TEST_F(Translated, CountingIsForwardedOrEstimatedAndTakesNoRequest) {
  start_dialects(R"(users: {"*": {limits: {rate: 1/min}}})");
  const auto count = [&](std::string_view model) {
    return post(first_request(anthropic, model, false).dump(), {}, "/v1/messages/count_tokens?beta=true");
  };
  a.next(replies(200, R"({"input_tokens":777})"));
  EXPECT_EQ(count("anthropic").json()["input_tokens"].integer(), 777);
  EXPECT_EQ(a.requests().back().target(), "/v1/messages/count_tokens?beta=true");
  EXPECT_GT(count("gemini").json()["input_tokens"].integer(), 1);
  EXPECT_EQ(a.count(), 1);
  EXPECT_EQ(see(anthropic, first_request(anthropic, "openai", false)).text, "Hello");
  EXPECT_EQ(get("/v1/responses", {"Connection: Upgrade", "Upgrade: websocket"}).status, 426);
}

void expect_as_recorded(const Seen& seen, const json& recording) {
  EXPECT_EQ(seen.text, recording["text"].get<std::string>());
  EXPECT_EQ(seen.reasoning, recording["reasoning"].get<std::string>());
  EXPECT_EQ(seen.finish, recording["finish_normalized"].get<std::string>());
  ASSERT_EQ(seen.calls.size(), recording["tool_calls"].size());
  for (std::size_t i = 0; i < seen.calls.size(); ++i) {
    const json& call = recording["tool_calls"][i];
    const bool has_id = call["id"].is_string() && !call["id"].get<std::string>().empty();
    EXPECT_EQ(seen.calls[i], (SeenCall{has_id ? call["id"].get<std::string>() : seen.calls[i].id,
                                       call["name"], call["arguments"].dump()}));
  }
}

TEST_F(Translated, EveryRecordingReachesEveryClientAndTheLedger) {
  if (fixtures().empty()) GTEST_SKIP() << "SLUICE_FIXTURES is not set";
  const auto recorded = fixtures() / "providers/recorded";
  const json recordings = json::parse(read_file(recorded / "expected.json"));
  const json models{{"openai-chat", "openai"},
                    {"openai-responses", "responses"},
                    {"anthropic", "anthropic"},
                    {"gemini", "gemini"}};
  start_dialects();
  std::uint32_t seed = 0;
  for (const auto& [file, recording] : recordings.items()) {
    const std::string bytes = read_file(recorded / file);
    const bool streamed = recording["stream"];
    const std::string model = models[recording["dialect"].get<std::string>()];
    for (const Dialect client : every_dialect) {
      SCOPED_TRACE(file + " to " + std::string(name_of(client)));
      a.next(streamed ? cut_at_random(bytes, ++seed) : replies(recording["http_status"], bytes));
      const Message response = ask(client, first_request(client, model, streamed), {"X-Workspace: " + file});
      if (recording["error"].is_null()) {
        expect_as_recorded(read_answer(client, response.body), recording);
      } else {
        EXPECT_EQ(read_answer(client, response.body).finish, "error");
        restart(SIGTERM);  // ends the rest that the error may have earned
      }
    }
  }
  const Parsed spent = report({"--by", "workspace"});
  std::size_t metered = 0;
  for (const wire::Json row : spent["rows"]) {
    const json& usage = recordings[row["workspace"].text()]["usage"];
    if (usage.is_null()) continue;
    ++metered;
    EXPECT_EQ(row["input_tokens"].integer(), 4 * usage["input_total"].get<int>()) << row.raw();
    EXPECT_EQ(row["cached_tokens"].integer(), 4 * usage["cached"].get<int>()) << row.raw();
    EXPECT_EQ(row["output_tokens"].integer(), 4 * usage["output_total"].get<int>()) << row.raw();
  }
  EXPECT_GE(metered, 20);
}

TEST_F(Translated, EachDocumentedProviderExampleWorks) {
  // The model asked for, and then the target, key header, cap field and model that its provider must get.
  const std::vector<std::array<std::string, 5>> examples{
      {"local", "/v1/chat/completions", "", "max_tokens", "local"},
      {"coder", "/v1/chat/completions", "Authorization: Bearer test-key", "max_tokens",
       "Qwen/Qwen3-Coder-30B-A3B-Instruct"},
      {"gpt-4.1", "/openai/deployments/my-gpt/chat/completions?api-version=2024-10-21", "api-key: test-key",
       "max_completion_tokens", "my-gpt"},
      {"gemma", "/v1/chat/completions", "", "max_tokens", "gemma"}};
  constexpr std::string_view fence = "```yaml\n";
  const std::string first_lines = std::string(fence) + "providers:";
  std::string page = read_file(SLUICE_SOURCE_DIR "/docs/providers.md");
  ASSERT_EQ(occurrences(page, first_lines), examples.size());
  for (const auto& [model, target, key, cap_field, upstream] : examples) {
    page.erase(0, page.find(first_lines) + fence.size());
    std::string yaml = page.substr(0, page.find("```"));
    const auto origin = yaml.find("\"http") + 1;
    yaml.replace(origin, yaml.find_first_of("/\"", yaml.find("//", origin) + 2) - origin, a.url());
    folder.write(".env", "VLLM_API_KEY=test-key\nAZURE_OPENAI_API_KEY=test-key\n");
    folder.write("sluice.yaml", yaml);
    Process gateway({"serve", "--listen", "127.0.0.1:0"}, folder.path());
    const Message response = Client(gateway.port())
                                 .send("POST", "/v1/messages", first_request(anthropic, model, true).dump())
                                 .finish();
    EXPECT_EQ(read_answer(anthropic, response.body).text, "Hello");
    EXPECT_EQ(a.requests().back().target(), target);
    EXPECT_TRUE(has(a.requests().back().headers.lines(), key));
    EXPECT_EQ(last_body(a)[cap_field], 8000);
    EXPECT_EQ(last_body(a)["model"], upstream);
    gateway.signal(SIGTERM);
    EXPECT_EQ(gateway.wait(), 0);
  }
}

}  // namespace
}  // namespace sluice::test
