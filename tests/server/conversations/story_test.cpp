#include "sluice/admin/story.hpp"

#include <csignal>
#include <map>

#include "../savings/savings_test.hpp"
#include "sluice/core/money.hpp"

namespace sluice::test {
namespace {

constexpr std::string_view falling_back =
    "routes: [{name: main, match: {model: auto}, chain: [strong, half]}]";

class Stories : public SavingsTest {
 protected:
  using json = nlohmann::json;

  void SetUp() override { lifetime = "5min"; }

  json command(Strings arguments) const {
    arguments.insert(arguments.begin(), "conversations");
    arguments.insert(arguments.end(), {"--format", "json"});
    const Finished finished = sluice(arguments);
    EXPECT_EQ(finished.status, 0) << finished.log;
    return json::parse(finished.out);
  }

  static std::string kinds_in(const json& story) {
    Strings kinds;
    for (const json& event : story["events"]) kinds.push_back(event["kind"]);
    return join(kinds);
  }

  std::string status_of(const std::string& id) const {
    return get("/v1/status?conversation=" + id).json()["line"].text();
  }
};

TEST_F(Stories, EachCauseHasItsCost) {
  start_mock("- {contains: Stumble, model: strong, status: 529}");
  start_with(config(falling_back));
  AgentConversation task("task", "auto");
  send(task);
  send(task.call("Read", std::string(200'000, 'r')));
  AgentConversation helper("task", "cheap");
  helper.more_headers = {"X-Claude-Code-Agent-Id: helper"};
  send(helper);
  send(task.say("Stumble."));
  task.more_headers = {"x-claude-code-request-class: compaction"};
  send(task.say("Sum it up."));
  AgentConversation compacted("task", "auto");
  compacted.request["messages"][0]["content"][0]["text"] = "The story so far.";
  send(compacted);

  json story = command({"show", "task"});
  EXPECT_EQ(story, json::parse(get("/admin/conversations/task").body));
  ASSERT_EQ(kinds_in(story), "large_input, subagent, model_change, compaction, model_change");
  json& rows = story["rows"];
  json& events = story["events"];
  EXPECT_EQ(story["conversation"]["cost_usd"], total("cost_usd"));
  EXPECT_EQ(story["conversation"]["turns"], 4);
  EXPECT_EQ(events[1]["cost_usd"], rows[2]["cost_usd"]);
  EXPECT_EQ(events[2]["cost_usd"], rows[3]["cache_miss"]["cost_usd"]);
  EXPECT_EQ(events[3]["cost_usd"], rows[4]["cost_usd"]);
  EXPECT_TRUE(has(events[2]["text"].dump(), "half took over from strong: strong failed (HTTP 529"));

  // The file was written to strong's cache, written to half's, and read from there.
  const double millions = rows[1]["results_by_tool"][0]["tokens"].get<double>() / 1e6;
  EXPECT_NEAR(events[0]["cost_usd"].get<double>() / (millions * (5 + 2.5 + 0.2)), 1, 0.01);
  double shared_out = 0;
  for (const json& share : story["cost_shares"]) shared_out += share["cost_usd"].get<double>();
  EXPECT_NEAR(shared_out, total("cost_usd"), 1e-12);
  EXPECT_EQ(story["cost_shares"][0]["tool"], "Read");
  EXPECT_EQ(command({"show", "helper"}), story);
  const std::string text = sluice({"conversations", "show", "task"}).out;
  for (const json& event : events) EXPECT_TRUE(has(text, event["text"].get<std::string>()));
}

TEST_F(Stories, TheContextAddsUpToTheProvidersCountAndHoldsNoText) {
  start_mock("- {input_tokens: 123457}");
  start_with(config(""));
  AgentConversation task("task");
  for (const char* name : {"Read", "Bash", "WebFetch"})
    task.request["tools"].push_back({{"name", name}, {"input_schema", {{"type", "object"}}}});
  send(task);
  send(task.call("Read", std::string(30'000, 'r'))
           .call("Bash", "a private result")
           .call("Read")
           .call("say(a private result)"));

  json story = command({"show", "task"});
  json& row = story["rows"][1];
  std::int64_t sum = 0;
  for (const json& tokens : row["context"]) sum += tokens.get<std::int64_t>();
  EXPECT_EQ(sum, 123457);
  EXPECT_GT(row["context"]["results"], row["context"]["user"]);
  EXPECT_GT(row["context"]["user"], row["context"]["system"]);
  EXPECT_EQ(row["results_by_tool"][0]["tool"], "Read");
  EXPECT_EQ(row["results_by_tool"][0]["calls"], 2);
  ASSERT_EQ(story["unused_tools"].size(), 1U);
  EXPECT_EQ(story["unused_tools"][0]["tool"], "WebFetch");
  for (const auto& file : std::filesystem::directory_iterator(folder.path() / "data")) {
    EXPECT_FALSE(file.is_regular_file() && contains(read_file(file), "a private result")) << file;
  }
}

TEST_F(Stories, EveryDialectsPartsAreToldApart) {
  start_with(config(""));
  const std::map<std::string, std::string> bodies{
      {"/v1/chat/completions",
       R"({"model": "strong", "tools": [{"type": "function", "function": {"name": "idle"}}],
        "messages": [{"role": "system", "content": "$1"},
          {"role": "user", "content": [{"type": "text", "text": "$2"},
                                       {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}]},
          {"role": "assistant", "content": "$3",
           "tool_calls": [{"id": "c", "type": "function", "function": {"name": "read", "arguments": "{}"}}]},
          {"role": "tool", "tool_call_id": "c", "content": "$4"}]})"},
      {"/v1/responses",
       R"({"model": "strong", "instructions": "$1", "tools": [{"type": "function", "name": "idle"}],
        "input": [{"role": "user", "content": [{"type": "input_text", "text": "$2"},
                                               {"type": "input_image", "image_url": "data:image/png;base64,AAAA"}]},
          {"role": "assistant", "content": "$3"},
          {"type": "function_call", "call_id": "c", "name": "read", "arguments": "{}"},
          {"type": "function_call_output", "call_id": "c", "output": "$4"}]})"},
      {"/v1/messages", R"({"model": "strong", "max_tokens": 9, "system": "$1",
        "tools": [{"name": "idle", "input_schema": {"type": "object"}}],
        "messages": [{"role": "user", "content": [{"type": "text", "text": "$2"},
            {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}]},
          {"role": "assistant", "content": [{"type": "text", "text": "$3"},
                                            {"type": "tool_use", "id": "c", "name": "read", "input": {}}]},
          {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": "$4"}]}]})"}};
  for (auto [path, body] : bodies) {
    SCOPED_TRACE(path);
    for (std::size_t part = 1; part <= 4; ++part)
      replace_all(body, fmt::format("${}", part), std::string(20'000 * part, 'x'));
    ASSERT_EQ(post(body, {"X-Agent-Id: " + path}, path).status, 200);
    json story = command({"show", path});
    json& context = story["rows"][0]["context"];
    for (double share = 0; const char* part : {"system", "user", "assistant", "results"})
      EXPECT_NEAR(context[part].get<double>() / context["system"].get<double>(), ++share, 0.05) << part;
    EXPECT_GT(context["tools"], 0);
    EXPECT_GT(context["attachments"], 0);
    EXPECT_EQ(story["rows"][0]["results_by_tool"][0]["tool"], "read");
    EXPECT_EQ(story["unused_tools"][0]["tool"], "idle");
  }
}

TEST_F(Stories, ALateStretchOfALongConversationListsTheToolsToo) {
  start_with(config(""));
  AgentConversation task("task");
  task.request["tools"] = {{{"name", "Idle"}, {"input_schema", {{"type", "object"}}}}};
  for (int turn = 0; turn < 60; ++turn) send(task.say("On."));
  daemon->signal(SIGTERM);
  ASSERT_EQ(daemon->wait(), 0);
  store::LedgerClient ledger(folder.path() / "data", Calendar(), store::LedgerClient::Intent::read);
  const admin::Story story = admin::read_story(ledger, {.id = "task", .most_requests = 50, .most_hours = 2},
                                               Calendar(), WallClock::now());
  EXPECT_TRUE(story.has_earlier);
  EXPECT_EQ(story.unused_tools.size(), 1U);
}

TEST_F(Stories, AClearedResultIsPaidForNoLonger) {
  start_with(config(""));
  AgentConversation task("task");
  send(task);
  send(task.call("Read", std::string(80'000, 'a')));
  send(task.call("Read", std::string(120'000, 'b')));
  task.request["messages"][2]["content"][0]["content"] = "[cleared]";
  send(task.call("Bash", std::string(80'000, 'c')));
  send(task.say("On."));
  Strings carriers;
  for (json story = command({"show", "task"}); const json& event : story["events"]) {
    const std::string text = event["text"];
    if (event["kind"] == "large_input")
      carriers.push_back(text.substr(11, 4) + text.substr(text.find("which") + 5, 2));
  }
  EXPECT_EQ(join(carriers), "Read 2, Read 3, Bash 2");
}

TEST_F(Stories, ACostThatLeavesTokensOutSaysSo) {
  start_with(config(""));
  send(AgentConversation("task", "unpriced"));
  EXPECT_EQ(status_of("task"), "unpriced · cost unknown");
  send(AgentConversation("task", "strong"));
  EXPECT_TRUE(has(status_of("task"), "at least $"));
  EXPECT_TRUE(has(sluice({"conversations"}).out, "1 conversation cost at least $"));
}

TEST_F(Stories, ALoopAndAStageThatWaitsAreMarked) {
  std::string routes(stage_routes);
  replace_all(routes, "cheap", "near");
  start_with(config(routes));
  AgentConversation staged("staged", "auto");
  send(staged);
  send(staged.call("Edit"));
  json passed_over = command({"show", "staged"})["rows"][1]["passed_over"];
  EXPECT_EQ(passed_over[0]["model"], "near");
  EXPECT_EQ(passed_over[0]["reason"], "stage");

  AgentConversation looping("looping");
  for (int turn = 0; turn < 8; ++turn) send(looping.call("Bash"));
  EXPECT_EQ(kinds_in(command({"show", "looping"})), "loop");
}

TEST_F(Stories, TheListFiltersAndGivesMedians) {
  start_with(config(std::string(falling_back) + "\nteams: {web: {members: [ann]}}"));
  for (const auto& [id, user, turns] : {std::tuple{"a/1 é", "ann", 1}, {"b", "ann", 5}, {"b", "bo", 2}}) {
    AgentConversation task(id, turns == 5 ? "auto" : "strong");
    task.more_headers = {"X-Forwarded-User: " + std::string(user), fmt::format("X-Workspace: w{}", turns)};
    for (int turn = 0; turn < turns; ++turn) send(task.say("On."));
  }
  json all = command({});
  EXPECT_EQ(all, json::parse(get("/admin/conversations").body));
  EXPECT_EQ(all["count"], 3);
  EXPECT_EQ(all["cost_usd"], total("cost_usd"));
  EXPECT_EQ(all["median"]["turns"], 2);
  EXPECT_EQ(all["rows"][0]["user"], "bo");
  EXPECT_EQ(command({"--order", "cost", "--limit", "1"})["rows"][0]["requests"], 5);
  const std::map<Strings, int> counts{{{"--user", "ann"}, 2},         {{"--team", "web"}, 2},
                                      {{"--workspace", "w2"}, 1},     {{"--route", "main"}, 1},
                                      {{"--since", "1h"}, 3},         {{"--until", "9999-12-31"}, 3},
                                      {{"--since", "1600-01-01"}, 3}, {{"--until", "2020-01-01T14"}, 0}};
  for (const auto& [filter, count] : counts) EXPECT_EQ(command(filter)["count"], count) << filter[0];

  EXPECT_EQ(json::parse(get("/admin/conversations/a%2F1%20%C3%A9").body)["rows"].size(), 1U);
  EXPECT_EQ(command({"show", "b", "--user", "bo"})["rows"].size(), 2U);
  const Finished ambiguous = sluice({"conversations", "show", "b"});
  EXPECT_EQ(ambiguous.status, 2);
  EXPECT_TRUE(has(ambiguous.log, "--user: bo, ann"));
  EXPECT_TRUE(has(get("/admin/conversations/none").body, "There is no conversation"));
  EXPECT_EQ(get("/admin/conversations?usr=ann").status, 400);
}

TEST_F(Stories, TheStatusNamesTheModelThatAnsweredAndWhy) {
  start_mock("- {contains: Stumble, model: strong, status: 529}");
  start_with(config(std::string(falling_back) + "\nlimits: {daily_usd: 10, monthly_usd: 100}"));
  EXPECT_EQ(status_of("task"), "no request yet · $10.00 left today");
  AgentConversation task("task", "auto");
  send(task);
  EXPECT_TRUE(status_of("task").starts_with("strong · $0.0"));
  send(task.say("Stumble."));
  send(task.call("Read"));
  send(task.call("Edit"));
  AgentConversation helper("task", "cheap");
  helper.more_headers = {"X-Claude-Code-Agent-Id: helper"};
  send(helper);

  const Money cost = Money::parse(report()["total"]["cost_usd"].raw()).value();
  const std::string line =
      fmt::format("half · {} so far · {} left today · strong failed (HTTP 529 overloaded_error) 2 turns ago",
                  cost.display(), (Money::parse("10").value() - cost).display());
  EXPECT_EQ(status_of("task"), line);
  EXPECT_EQ(sluice({"status"}).out, line + '\n');
}

TEST_F(Stories, AKeysStatusIsOfItsOwnUserAlone) {
  start_with(config(""));
  const std::string anns(trim(sluice({"keys", "create", "ann", "--total-usd", "5"}).out));
  const std::string bos(trim(sluice({"keys", "create", "bo"}).out));
  AgentConversation task("task");
  task.more_headers = {"X-Api-Key: " + anns};
  send(task);

  const std::string url = fmt::format("http://127.0.0.1:{}", port);
  const TempFolder elsewhere;
  const auto status_with = [&](const Strings& variables) {
    return run_sluice({"status", "--url", url + "/v1"}, elsewhere.path(), variables);
  };
  EXPECT_TRUE(has(status_with({"SLUICE_API_KEY=" + anns}).out, "left in total"));
  EXPECT_TRUE(has(status_with({"ANTHROPIC_AUTH_TOKEN=" + anns, "ANTHROPIC_BASE_URL=" + url}).out, "strong"));
  const Finished for_another = status_with({"ANTHROPIC_AUTH_TOKEN=" + anns, "ANTHROPIC_BASE_URL=" + a.url()});
  EXPECT_EQ(for_another.status, 1);
  EXPECT_TRUE(has(for_another.log, "SLUICE_API_KEY"));
  EXPECT_EQ(get("/v1/status?conversation=task", {"X-Api-Key: " + bos}).json()["line"].text(),
            "no request yet");
  EXPECT_EQ(get("/admin/conversations", {"X-Api-Key: " + anns}).status, 403);
}

}  // namespace
}  // namespace sluice::test
