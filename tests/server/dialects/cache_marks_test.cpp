#include <fmt/format.h>

#include "bench/agent_body.hpp"
#include "support/dialect_test.hpp"

namespace sluice::test {
namespace {

using enum Dialect;
using nlohmann::json;

// Where a request has marks, as JSON pointers.
Strings marks_in(const json& request) {
  constexpr std::string_view suffix = "/cache_control/type";
  Strings places;
  const json flat = request.flatten();
  for (const auto& [pointer, value] : flat.items()) {
    if (pointer.ends_with(suffix)) places.push_back(pointer.substr(0, pointer.size() - suffix.size()));
  }
  return places;
}

// A system text, a question, a call with its result, and then 25 calls at once with theirs.
json long_turn(Dialect client, std::string_view model) {
  json request = first_request(client, model, false);
  if (client == openai) {
    request["messages"].insert(request["messages"].begin(),
                               json{{"role", "system"}, {"content", "Be brief."}});
  } else {
    request[client == anthropic ? "system" : "instructions"] = "Be brief.";
  }
  for (const int count : {1, 25}) {
    Seen answer;
    json calls = json::array();
    for (int i = 0; i < count; ++i) {
      const std::string id = "call_" + std::to_string(count + i);
      answer.calls.push_back({id, "read", "{}"});
      const json function{{"name", "read"}, {"arguments", "{}"}};
      const std::array<json, 3> forms{
          json{{"id", id}, {"type", "function"}, {"function", function}},
          json{{"type", "tool_use"}, {"id", id}, {"name", "read"}, {"input", json::object()}},
          json{{"type", "function_call"}, {"call_id", id}, {"name", "read"}, {"arguments", "{}"}}};
      calls.push_back(forms.at(static_cast<std::size_t>(client)));
    }
    const json message{{"role", "assistant"}, {client == openai ? "tool_calls" : "content", calls}};
    answer.history = client == responses ? calls : json::array({message});
    request = next_request(client, request, answer, false);
  }
  return request;
}

class CacheMarks : public DialectTest {
 protected:
  void SetUp() override {
    a.always([](ProviderCall& call) {
      call.reply(200, call.request.target().ends_with("/messages") ? messages_hello : whole_answer());
    });
    start_with(R"(
providers:
  direct: {dialect: anthropic, base_url: "$A"}
  relay: {base_url: "$A"}
models:
  direct: {provider: direct}
  refusing: {provider: direct, quirks: {cache_marks: false}}
  known: {provider: relay, quirks: {cache_marks: true}}
  unknown: {provider: relay, upstream_model: claude-sonnet-4.5}
  other: {provider: relay}
routes:
  - {name: "off", match: {workspace: "off"}, cache_marks: false}
  - {name: "on", match: {workspace: "on"}, cache_marks: true}
)");
  }

  Strings marks_for(Dialect client, const json& request, const HeaderLines& headers = {}) {
    EXPECT_EQ(ask(client, request, headers).status, 200);
    return marks_in(last_body(a));
  }
};

TEST_F(CacheMarks, GoOnToolsSystemTheLastTurnsEndAndTheEnd) {
  for (const Dialect client : client_dialects) {
    EXPECT_EQ(marks_for(client, long_turn(client, "direct")),
              (Strings{"/messages/2/content/0", "/messages/4/content/24", "/system/0", "/tools/0"}))
        << name_of(client);
    EXPECT_EQ(marks_for(client, long_turn(client, "known")),
              (Strings{"/messages/0/content/0", "/messages/29/content/0", "/messages/3/content/0"}))
        << name_of(client);
  }
}

TEST_F(CacheMarks, ASpliceChangesNothingElse) {
  post(
      R"({"model":"known", "tools":[{}], "messages":[{"role":"user","content":"Caf\u00e9" },{"role":"user","content":" "}]})");
  EXPECT_EQ(
      a.requests().back().body,
      R"({"model":"known", "tools":[{}], "messages":[{"role":"user","content":[{"type":"text","text":"Caf\u00e9",)"
      R"("cache_control":{"type":"ephemeral"}}] },{"role":"user","content":" "}]})");
}

TEST_F(CacheMarks, AClientsOwnAreTheOnlyOnes) {
  for (const std::string place : {"", "/tools/0", "/messages/2/content/0"}) {
    for (const std::string_view model : {"direct", "known"}) {
      json request = long_turn(anthropic, model);
      request[json::json_pointer(place + "/cache_control/type")] = "ephemeral";
      EXPECT_EQ(marks_for(anthropic, request).size(), 1) << model << place;
    }
  }
}

TEST_F(CacheMarks, OneInsideADocumentCountsToo) {
  json request = long_turn(anthropic, "direct");
  request["messages"][0]["content"] = json::parse(
      R"([{"type":"document","source":{"type":"content","content":[{"type":"text","text":"A","cache_control":{"type":"ephemeral"}}]}}])");
  EXPECT_EQ(marks_for(anthropic, request).size(), 1);
}

TEST_F(CacheMarks, OnlyWhereTheyAreKnownToBeTakenOrARouteSaysSo) {
  for (const Dialect client : {openai, anthropic}) {
    const auto is_marked = [&](std::string_view model, const std::string& workspace) {
      return !marks_for(client, long_turn(client, model), {"X-Workspace: " + workspace}).empty();
    };
    EXPECT_FALSE(is_marked("direct", "off"));
    EXPECT_FALSE(is_marked("refusing", "on"));
    EXPECT_FALSE(is_marked("unknown", "any"));
    EXPECT_TRUE(is_marked("unknown", "on"));
    EXPECT_FALSE(is_marked("other", "on"));
  }
}

TEST_F(CacheMarks, OneOffRequestsGetNone) {
  json question = first_request(openai, "direct", false);
  question["tool_choice"] = {{"type", "function"}, {"function", {{"name", "read"}}}};
  EXPECT_EQ(marks_for(openai, question), Strings{});
  question.erase("tool_choice");
  question.erase("tools");
  EXPECT_EQ(marks_for(openai, question), Strings{});
  EXPECT_EQ(marks_for(openai, question, {"X-Persona: codex-title"}), Strings{});
  EXPECT_EQ(marks_for(openai, question, {"X-Persona: roo-code"}), Strings{"/messages/0/content/0"});
}

TEST_F(CacheMarks, ACompactionGetsThemOnlyIfItCanReadItsConversationsCache) {
  json request = long_turn(openai, "direct");
  ask(openai, request);
  request["messages"].push_back({{"role", "user"}, {"content", "Sum it up."}});
  EXPECT_EQ(marks_for(openai, request, {"X-Task: compaction"}).size(), 4);
  request["messages"][0]["content"] = "You sum up.";
  EXPECT_EQ(marks_for(openai, request, {"X-Task: compaction"}), Strings{});
}

// Against the simulated provider's bill. It reports no output, so the cost is all input.
class CacheBill : public GatewayTest {
 protected:
  void SetUp() override {
    start_with(fmt::format(R"(
providers:
  direct: {{dialect: anthropic, base_url: "http://127.0.0.1:{0}"}}
  relay: {{base_url: "http://127.0.0.1:{0}", quirks: {{cache_marks: true}}}}
models:
  direct: &model {{provider: direct, price: {{input: 3, cached_input: 0.30, cache_write: 3.75, output: 15}}}}
  relayed: {{<<: *model, provider: relay}}
  unmarked: {{<<: *model, quirks: {{cache_marks: false}}}}
)",
                           mock.port()));
  }

  std::map<std::string, double> spent_by(const std::string& key, std::string_view figure = "cost_usd") const {
    std::map<std::string, double> sums;
    const Parsed spent = report({"--by", key});
    for (const wire::Json row : spent["rows"]) sums[row[key].text()] = row[figure].number().value_or(-1);
    return sums;
  }

  Process mock{
      {"mock", "--listen", "127.0.0.1:0", "--script", folder.write("script.yaml", "- {output_tokens: 0}")},
      folder.path()};
};

TEST_F(CacheBill, ARooTaskCostsAQuarterAtMostAndMissesOnlyWhenItsModeChanges) {
  for (const std::string model : {"direct", "relayed", "unmarked"}) {
    for (int turn = 1; turn <= bench::roo_turns; ++turn)
      ASSERT_EQ(post(bench::roo_turn(turn, model), {"X-Agent-Id: " + model}).status, 200);
  }
  const auto cost = spent_by("model");
  EXPECT_LT(cost.at("direct"), cost.at("unmarked") / 4);
  EXPECT_LT(cost.at("relayed"), cost.at("unmarked") / 4);
  EXPECT_EQ(spent_by("cache_miss", "requests"),
            (std::map<std::string, double>{{"", 116}, {"system_changed", 4}}));
}

TEST_F(CacheBill, ATitleCostsNoMore) {
  for (const std::string_view model : {"direct", "unmarked"}) {
    post(fmt::format(R"({{"model":"{}","messages":[{{"role":"user","content":"Give this a title: {}"}}]}})",
                     model, std::string(20'000, 'x')));
  }
  EXPECT_GT(spent_by("model").at("direct"), 0);
  EXPECT_EQ(spent_by("model").at("direct"), spent_by("model").at("unmarked"));
}

TEST_F(CacheBill, ATurnOfMoreThanTwentyBlocksStillHits) {
  json request = long_turn(openai, "direct");
  request["messages"][1]["content"] = std::string(20'000, 'x');
  json earlier = request;
  earlier["messages"].erase(earlier["messages"].begin() + 4, earlier["messages"].end());
  post(earlier.dump());
  EXPECT_GT(log_of(post(request.dump()))["cached_tokens"].integer(), 5000);
}

}  // namespace
}  // namespace sluice::test
