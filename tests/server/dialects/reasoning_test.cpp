#include <csignal>

#include "support/dialect_test.hpp"

namespace sluice::test {
namespace {

using enum Dialect;
using nlohmann::json;

// Both providers are `sluice mock`, which refuses what a real one would, and any signature but its own.
class StrictProviders : public DialectTest {
 protected:
  void SetUp() override {
    const std::string script = folder.write("script.yaml", R"(
      - {contains: [Looking., simulated-signature], text: State came back.}
      - {contains: [Looking., Weighing it], text: State came back.}
      - {contains: Looking., text: No state.}
      - {reasoning: Weighing it, text: Looking., calls: [{name: read, arguments: {p: 1}}, {name: read}]})");
    for (auto& mock : mocks)
      mock.emplace(Strings{"mock", "--listen", "127.0.0.1:0", "--script", script}, folder.path());
    const auto url = [](Process& mock) { return "http://127.0.0.1:" + std::to_string(mock.port()); };
    start_dialects(url(*mocks[0]), url(*mocks[1]), "routes: [{name: thinking, thinking: low}]");
  }

  json second_turn(Dialect client, Dialect provider, bool stream, bool strips) const {
    const json first = first_request(client, name_of(provider), stream);
    const Seen seen = see(client, first);
    EXPECT_EQ(seen.calls.size(), 2);
    return next_request(client, first, seen, strips);
  }

  std::array<std::optional<Process>, 2> mocks;
};

TEST_F(StrictProviders, StateThatTheClientStrippedSurvivesAKill) {
  std::vector<std::pair<Dialect, json>> requests;
  for (const Dialect client : every_dialect) {
    for (const Dialect provider : provider_dialects) {
      for (const bool stream : {false, true})
        requests.emplace_back(client, second_turn(client, provider, stream, true));
    }
  }
  restart(SIGKILL);
  for (const auto& [client, request] : requests)
    EXPECT_EQ(see(client, request).text, "State came back.") << request;
}

TEST_F(StrictProviders, AToolLoopGoesOnAtAnyOtherProviderWithoutTheFirstOnesState) {
  for (const Dialect client : every_dialect) {
    for (const Dialect first : provider_dialects) {
      json request = second_turn(client, first, true, false);
      for (const Dialect second : provider_dialects) {
        request["model"] = std::string(name_of(second)) + "-2";
        EXPECT_EQ(see(client, request).text, "No state.") << request;
      }
    }
  }
}

TEST_F(StrictProviders, ReasoningThatIsGoneIsMadeUpForAndNamed) {
  for (const Dialect client : client_dialects) {
    for (const auto& [provider, named] : {std::pair{openai, "reasoning_state"}, {anthropic, "thinking"}}) {
      // For another user, nothing is remembered.
      const Message response =
          ask(client, second_turn(client, provider, true, true), {"X-Forwarded-User: grace"});
      EXPECT_EQ(read_answer(client, response.body).text, "No state.");
      EXPECT_TRUE(has(response.header("x-sluice-dropped"), named));
    }
  }
}

TEST_F(StrictProviders, EveryRecordedAgentRequestIsAcceptedInEveryDialect) {
  if (fixtures().empty()) GTEST_SKIP() << "SLUICE_FIXTURES is not set";
  int sent = 0;
  for (const auto& file : std::filesystem::directory_iterator(fixtures() / "clients/requests")) {
    const Parsed recorded(read_file(file.path()));
    for (const Dialect provider : provider_dialects) {
      const Message response =
          post(recorded["body"].raw(), {"X-Failover-Chain: " + std::string(name_of(provider))},
               recorded["path"].text());
      EXPECT_EQ(response.status, 200) << file.path() << response.body;
      ++sent;
    }
  }
  EXPECT_GT(sent, 100);
}

TEST_F(StrictProviders, RefuseWhatIsDocumentedAsRefused) {
  const std::string chat = "/v1/chat/completions";
  const std::string generate = "/v1beta/models/gemini-3.8-flash:generateContent";
  const std::string call = R"({"role":"model","parts":[{"functionCall":{"name":"f"}}]})";
  const std::vector<std::array<std::string, 3>> refusals{
      {chat, R"("model":"gpt-5","max_tokens":5,"messages":[])", "max_completion_tokens"},
      {chat, R"("model":"deepseek-flash","tools":[{}],"messages":[{"role":"assistant"}])",
       "must be passed back"},
      {chat, R"("model":"m","messages":[{"role":"tool","content":[{"image_url":{}}]}])", "Images"},
      {"/v1/messages", R"("model":"m","messages":[])", "max_tokens"},
      {"/v1/messages", R"("model":"claude-opus-5-5","max_tokens":5,"top_k":1,"messages":[])", "top_k"},
      {"/v1/messages",
       R"("model":"m","max_tokens":2000,"thinking":{"type":"enabled","budget_tokens":2000},"messages":[])",
       "budget"},
      {"/v1/messages",
       R"("model":"m","max_tokens":5,"messages":[{"content":[{"type":"thinking","signature":"x"}]}])",
       "signature"},
      {"/v1/messages",
       R"("model":"m","max_tokens":5,"messages":[{"content":[{"type":"tool_use","id":"a.b"}]}])",
       "tool_use.id"},
      {"/v1/messages",
       R"("model":"m","max_tokens":5,"messages":[{"content":[{"type":"tool_use","id":"a","input":{}}]}])",
       "immediately"},
      {"/v1/responses", R"("model":"m","input":"x","max_output_tokens":15)", "at least 16"},
      {"/v1/responses", R"("model":"m","input":[{"type":"reasoning"}])", "following item"},
      {generate, R"("contents":[)" + call + ']', "must match"},
      {generate,
       R"("contents":[)" + call + R"(,{"parts":[{"functionResponse":{"name":"f","response":{}}}]}])",
       "thought_signature"},
      {generate,
       R"("contents":[{}],"tools":[{"functionDeclarations":[{"name":"f","parameters":{"$ref":"x"}}]}])",
       "Unknown name"}};
  for (const auto& [path, members, words] : refusals) {
    const Message response = Client(mocks[0]->port())
                                 .send("POST", path, '{' + members + '}', {"anthropic-version: 2023-06-01"})
                                 .finish();
    EXPECT_EQ(response.status, 400) << members;
    EXPECT_TRUE(has(response.body, words));
  }
}

}  // namespace
}  // namespace sluice::test
