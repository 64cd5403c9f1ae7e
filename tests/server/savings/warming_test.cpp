#include <csignal>

#include "savings_test.hpp"
#include "support/dialects.hpp"

// No test sleeps. One that expects no refresh starts a later conversation, and waits for that one's.

namespace sluice::test {
namespace {

using nlohmann::json;

constexpr std::string_view always_warm = "defaults: {keep_warm: 1min}\n";

std::string answer_with_usage(int read, int written) {
  return fmt::format(R"({{"type":"message","content":[],"stop_reason":"end_turn","usage":{{"input_tokens":3,)"
                     R"("cache_read_input_tokens":{},"cache_creation_input_tokens":{},"output_tokens":0}}}})",
                     read, written);
}

class Warming : public SavingsTest {
 protected:
  void outlast_a_refresh(const HeaderLines& headers = {}) {
    AgentConversation control("control");
    control.more_headers = headers;
    send(control);
    ASSERT_TRUE(is_refreshed("control"));
  }

  void start_scripted(std::string_view more) {
    a.always(replies(200, answer_with_usage(9000, 100)));
    start_with(fmt::format(R"(
providers:
  p: {{dialect: anthropic, base_url: "$A", api_key: [sk-one-0123456789, sk-two-0123456789], quirks: {{cache_lifetime: 3s}}}}
models:
  strong: {{provider: p, price: {{input: 4, cached_input: 0.4, cache_write: 5, cache_write_1h: 8, output: 20}}}}
{}{})",
                           always_warm, more));
  }
};

TEST_F(Warming, ATurnAfterAPauseHitsAndTheReportGivesTheNetSaving) {
  start_with(config("defaults: {keep_warm: auto}\nroutes: [{match: {workspace: cold}, keep_warm: off}]"));
  AgentConversation cold("cold");
  cold.more_headers = {"X-Workspace: cold"};
  cold.request["system"][0]["text"] = std::string(12'000, 'c');
  AgentConversation warm("warm");
  send(cold);
  const double prompt = send(warm)["input_tokens"].number().value_or(0);
  ASSERT_TRUE(is_refreshed("warm", 2));

  EXPECT_EQ(send(warm.say("Go on."))["cached_tokens"].number(), prompt);
  const Parsed missed = send(cold.say("Go on."));
  EXPECT_EQ(missed["cache_miss"].text(), "expired");
  EXPECT_EQ(refreshes_of("cold"), 0);
  const double refreshes = 2 * prompt * 0.4e-6;
  EXPECT_NEAR(total("warming_cost_usd"), refreshes, 1e-9);
  EXPECT_NEAR(total("saved_by_warming_usd"), prompt * 4.6e-6 - refreshes, 1e-9);
  EXPECT_TRUE(has(sluice({"report", "--by", "task"}).out, "keep-warm"));
  EXPECT_TRUE(has(sluice({"report"}).out, "keep_warm cost $0.00"));
  EXPECT_EQ(get("/admin/spend").json()["cache_misses"].first()["after_pause"]["requests"].integer(), 1);
}

TEST_F(Warming, ARefreshIsItsTurnWithNoOutputOnTheSameKey) {
  start_scripted("");
  for (const char* name : {"first", "second"}) {
    AgentConversation conversation(name);
    conversation.request["stream"] = true;
    conversation.request["thinking"] = {{"type", "adaptive"}};
    conversation.more_headers = {"anthropic-beta: some-beta"};
    send(conversation);
  }
  ASSERT_TRUE(a.wait_for_requests(4));
  const std::vector<Message> seen = a.requests();
  for (const Message& refresh : {seen[2], seen[3]}) {
    const Message& turn = seen[contains(refresh.body, "Task first") ? 0 : 1];
    json expected = json::parse(turn.body);
    expected.erase("stream");
    expected["max_tokens"] = 0;
    EXPECT_EQ(json::parse(refresh.body), expected);
    EXPECT_EQ(refresh.header("x-api-key"), turn.header("x-api-key"));
    EXPECT_EQ(refresh.header("anthropic-beta"), "some-beta");
  }
  EXPECT_NE(seen[2].header("x-api-key"), seen[3].header("x-api-key"));
}

TEST_F(Warming, ATranslatedRequestWithSluicesMarksIsKeptWarmToo) {
  start_with(config(always_warm));
  json request = first_request(Dialect::openai, "strong", true);
  request["messages"][0]["content"] = std::string(20'000, 'u');
  EXPECT_EQ(post(request.dump(), {"User-Agent: Cline/4", "X-Agent-Id: chat"}).status, 200);
  EXPECT_TRUE(is_refreshed("chat", 2));
  EXPECT_FALSE(has(daemon->log(), "missed the cache"));
}

TEST_F(Warming, OnlyAConversationThatMayGoOnIsRefreshed) {
  start_mock("- {contains: Task busy, calls: [{name: Read, arguments: {}}], cache_lifetime: 3s}");
  start_with(config(always_warm));
  const auto send_as = [&](const std::string& name, const HeaderLines& headers) {
    AgentConversation conversation(name);
    conversation.more_headers = headers;
    send(conversation);
    return conversation;
  };
  send_as("title", {"X-Task: summary"});
  send_as("auxiliary", {"x-claude-code-request-class: auxiliary"});
  send_as("finished", {"x-claude-code-request-class: subagent"});
  AgentConversation compacted = send_as("compacted", {});
  compacted.more_headers = {"x-claude-code-request-class: compaction"};
  send(compacted.say("Sum it up."));
  AgentConversation itself = send_as("itself", {});
  itself.request["max_tokens"] = 1;
  send(itself);
  itself.request["max_tokens"] = 4000;
  send(itself.say("Go on."));
  send_as("busy", {"x-claude-code-request-class: subagent"});
  AgentConversation suggested = send_as("suggested", {});
  suggested.more_headers = {"x-claude-code-request-class: auxiliary"};
  send(suggested.say("Suggest a prompt."));

  outlast_a_refresh();
  EXPECT_TRUE(is_refreshed("busy"));
  EXPECT_TRUE(is_refreshed("suggested"));
  for (const char* name : {"title", "auxiliary", "finished", "compacted", "itself"})
    EXPECT_EQ(refreshes_of(name), 0) << name;
}

TEST_F(Warming, ItStopsAtAMissAndAtItsTimeAndOnlyTheLastTurnIsHeld) {
  start_mock("- {contains: Task lost, cache_lifetime: 0s}");
  start_with(config(std::string(always_warm) + "routes: [{match: {workspace: brief}, keep_warm: 4s}]"));
  AgentConversation lost("lost");
  lost.request["system"][0]["text"] = "Work.";
  send(lost);
  AgentConversation brief("brief");
  brief.more_headers = {"X-Workspace: brief"};
  send(brief);
  send(brief.call("Read"));
  outlast_a_refresh();
  ASSERT_TRUE(is_refreshed("control", 2));
  EXPECT_EQ(refreshes_of("lost"), 1);
  EXPECT_EQ(refreshes_of("brief"), 1);
  EXPECT_TRUE(has(daemon->log(), "the refresh missed the cache"));
  EXPECT_TRUE(has(get("/metrics").body, "\nsluice_warm_prompts 1\n"));
}

TEST_F(Warming, WhereARefreshIsRefusedTheLongerLifetimeIsBought) {
  start_with(config("defaults: {keep_warm: auto}"));
  AgentConversation thinking("thinking");
  thinking.request["thinking"] = {{"type", "enabled"}, {"budget_tokens", 2000}};
  const double prompt = send(thinking)["input_tokens"].number().value_or(0);
  EXPECT_NEAR(total("warming_cost_usd"), prompt * 3e-6, 1e-9);
  outlast_a_refresh();
  ASSERT_TRUE(is_refreshed("control", 2));
  EXPECT_EQ(send(thinking.say("Go on."))["cached_tokens"].number(), prompt);
  EXPECT_EQ(refreshes_of("thinking"), 0);
  EXPECT_GT(report({"--by", "agent"})["rows"].first()["saved_by_warming_usd"].number(), 0);
}

TEST_F(Warming, AProvidersRefusalEndsTheRefreshesAndHarmsNoRequest) {
  start_scripted("routes: [{match: {model: strong}, breaker: {failures: 1}}]");
  AgentConversation conversation("refused");
  send(conversation);
  a.next(replies(500)).next(replies(400, error_json("invalid_request_error", "max_tokens: at least 1")));
  ASSERT_TRUE(is_refreshed("refused", 2));
  conversation.request["system"][0]["text"] = "Another prompt, so the cache is cold.";
  send(conversation.say("Go on."));
  EXPECT_EQ(occurrences(a.requests().back().body, R"("ttl":"1h")"), 2U);
  EXPECT_FALSE(has(daemon->log(), "breaker opened"));
}

TEST_F(Warming, AFailedTurnDoesNotEndItAndAThrottledRefreshRestsNoModel) {
  start_scripted("");
  AgentConversation conversation("task");
  send(conversation);
  a.next(replies(400, error_json("invalid_request_error", "No.")))
      .next(replies(429, "", {"Retry-After: 600"}));
  EXPECT_EQ(conversation.say("Go on.").send_to(port).status, 400);
  ASSERT_TRUE(is_refreshed("task"));
  send(conversation);
  EXPECT_EQ(a.requests().back().header("x-api-key"), a.requests().front().header("x-api-key"));
}

TEST_F(Warming, TheHourIsBookedAsWarmingAtAChatRelayToo) {
  std::string yaml = config("defaults: {keep_warm: 30min, cache_marks: true}");
  replace_all(yaml, "cache_write: 2.5,", "cache_write: 2.5, cache_write_1h: 4,");
  start_with(yaml);
  json request = first_request(Dialect::openai, "unmarked", false);
  request["messages"][0]["content"] = std::string(20'000, 'u');
  request["tool_choice"] = "required";
  const Parsed line = log_of(post(request.dump(), {"User-Agent: Cline/4"}));
  EXPECT_NEAR(total("warming_cost_usd"), line["input_tokens"].number().value_or(0) * 1.5e-6, 1e-9);
}

TEST_F(Warming, ItLeavesRoomInBudgetsAndBucketsAndObeysLaterChanges) {
  const std::string limits = std::string(always_warm) + R"(
secrets: {detect: true}
workspaces:
  poor: {limits: {daily_tokens: 17000}}
  slow: {limits: {rate: 2/h}}
  narrow: {limits: {concurrency: 1}}
)";
  start_with(config(limits));
  const auto key_of = [&](const std::string& name) {
    return "X-Api-Key: " + std::string(trim(sluice({"keys", "create", name}).out));
  };
  const std::string revoked_key = key_of("revoked");
  const std::string key = key_of("kept");
  const auto send_in = [&](const std::string& name, const std::string& its_key) {
    AgentConversation conversation(name);
    conversation.more_headers = {"X-Workspace: " + name, its_key};
    send(conversation);
  };
  send_in("revoked", revoked_key);
  EXPECT_EQ(sluice({"keys", "revoke", "revoked"}).status, 0);
  send_in("restricted", key);
  std::string restricted =
      config(limits + "restrictions: [{name: r, match: {workspace: restricted}, providers: [other]}]");
  replace_all(restricted, "providers:\n", "providers:\n  other: {base_url: \"$B\"}\n");
  ASSERT_TRUE(reload_with(restricted));
  send_in("poor", key);
  send_in("narrow", key);
  send_in("slow", key);

  outlast_a_refresh({key});
  for (const char* name : {"revoked", "restricted", "poor", "narrow", "slow"})
    EXPECT_EQ(refreshes_of(name), 0) << name;
  EXPECT_FALSE(has(daemon->log(), "no longer works"));
  send_in("slow", key);
}

TEST_F(Warming, HeldPromptsAreBoundedFairlyAndNeverReachTheDisk) {
  start_with(config(std::string(always_warm) + "max_warm_size: 250KiB"));
  AgentConversation modest("modest");
  modest.more_headers = {"X-Forwarded-User: modest"};
  send(modest);
  for (int i = 0; i < 10; ++i) send(AgentConversation("flood-" + std::to_string(i)));
  const std::string metrics = get("/metrics").body;
  constexpr std::string_view series = "\nsluice_warm_bytes ";
  EXPECT_LE(std::stod(metrics.substr(metrics.find(series) + series.size())), 250 << 10);
  EXPECT_TRUE(is_refreshed("flood-9"));
  EXPECT_TRUE(is_refreshed("modest"));
  EXPECT_EQ(refreshes_of("flood-0"), 0);
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder.path() / "data")) {
    if (!file.is_regular_file()) continue;
    EXPECT_FALSE(has(read_file(file), "uuuuuuuu"));
  }
}

TEST_F(Warming, AShutdownEndsARefreshAndRecordsIt) {
  start_scripted("");
  send(AgentConversation("first"));
  a.next(stalls());
  ASSERT_TRUE(a.wait_for_requests(2));
  restart(SIGTERM);
  EXPECT_EQ(total("requests"), 2);
  EXPECT_EQ(total("failed"), 1);
}

TEST_F(Warming, OpenAiGetsACacheKeyAndAPrewarm) {
  a.always([](ProviderCall& call) {
    call.reply(200,
               call.request.target().ends_with("/responses")
                   ? R"({"status":"completed","output":[],"usage":{"input_tokens":9000,"output_tokens":0,)"
                     R"("input_tokens_details":{"cached_tokens":9000}}})"
                   : whole_answer());
  });
  start_with(R"(
providers: {p: {dialect: [openai, responses], base_url: "$A", quirks: {cache_lifetime: 3s}}}
models:
  gpt: {provider: p, upstream_model: gpt-6-luna}
  other: {provider: p}
routes: [{match: {workspace: warm}, keep_warm: 1min}]
)");
  const auto key_sent = [&](std::string_view model, std::string_view more, const HeaderLines& headers) {
    EXPECT_EQ(post(plain_request(model, more), headers).status, 200);
    return a.requests().back().json()["prompt_cache_key"].text();
  };
  const HeaderLines warm{"X-Workspace: warm", "X-Agent-Id: one"};
  const std::string key = key_sent("gpt", "", warm);
  EXPECT_TRUE(key.starts_with("sluice-"));
  EXPECT_EQ(key_sent("gpt", "", warm), key);
  EXPECT_NE(key_sent("gpt", "", {"X-Workspace: warm", "X-Agent-Id: two"}), key);
  EXPECT_EQ(key_sent("gpt", R"(,"prompt_cache_key":"own")", warm), "own");
  EXPECT_EQ(key_sent("other", "", warm), "");
  EXPECT_EQ(key_sent("gpt", "", {}), "");

  const HeaderLines codex{"X-Workspace: warm", "X-Agent-Id: one", "originator: codex"};
  EXPECT_EQ(post(first_request(Dialect::responses, "gpt", true).dump(), codex, "/v1/responses").status, 200);
  ASSERT_TRUE(is_refreshed("one"));
  const Parsed refresh = a.requests().back().json();
  EXPECT_TRUE(refresh["prompt_cache_options"]["prewarm"].is_true());
  EXPECT_EQ(refresh["prompt_cache_key"].text(), key);
  EXPECT_FALSE(refresh["stream"]);
}

}  // namespace
}  // namespace sluice::test
