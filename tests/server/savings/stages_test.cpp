#include <map>

#include "savings_test.hpp"

namespace sluice::test {
namespace {

class Stages : public SavingsTest {
 protected:
  void SetUp() override { lifetime = "5min"; }

  std::string model_for(const AgentConversation& conversation) { return send(conversation)["model"].text(); }
};

TEST_F(Stages, TheStrongModelPlansAndRescuesAndTheCheapOneTypes) {
  start_with(config(stage_routes));
  AgentConversation task("task", "auto");
  EXPECT_EQ(model_for(task), "strong");
  EXPECT_EQ(model_for(task.call("Read")), "strong");
  EXPECT_EQ(model_for(task.call("Edit", "<tool_use_error>No match</tool_use_error>", true)), "strong");
  EXPECT_EQ(model_for(task.call("Edit")), "cheap");
  EXPECT_EQ(model_for(task.fail()), "cheap");
  EXPECT_EQ(send(task.fail())["route"].text(), "stuck");
  EXPECT_EQ(model_for(task.call("Edit")), "strong");
  EXPECT_EQ(model_for(task.call("Bash")), "strong");
  EXPECT_EQ(model_for(task.call("Bash")), "cheap");

  AgentConversation compaction = task;
  compaction.more_headers = {"x-claude-code-request-class: compaction"};
  EXPECT_EQ(model_for(compaction.say("Sum it up.")), "cheap");
  EXPECT_EQ(model_for(task.say("Now something else.")), "strong");
}

TEST_F(Stages, AMoveThatWouldNotRepayItsCacheWaits) {
  std::string routes(stage_routes);
  replace_all(routes, "cheap", "near");
  start_with(config(routes));
  AgentConversation task("task", "auto");
  send(task);
  const Message response = task.call("Edit").send_to(port);
  EXPECT_EQ(response.header("x-sluice-model"), "strong");
  EXPECT_EQ(log_of(response)["stage"].text(), "editing");
  EXPECT_TRUE(get("/admin/requests").json()["requests"].first()["why"]["is_current"].is_true());

  task.request["system"][0]["text"] = "With another system prompt there is no cache to lose.";
  EXPECT_EQ(model_for(task.call("Edit")), "near");
}

TEST_F(Stages, NoMoveDownInsideALoopInWhichTheModelHasReasoned) {
  start_mock("- {contains: Task thinking, reasoning: Let me see.}");
  start_with(config(stage_routes));
  AgentConversation task("thinking", "auto");
  send(task);
  EXPECT_EQ(model_for(task.call("Edit")), "strong");
  EXPECT_EQ(model_for(task.call("Edit")), "strong");
}

TEST_F(Stages, AClaudeTakesOverAfterAStepWithNoReasoning) {
  start_mock("- {times: 1, reasoning: Let me see.}");
  std::string yaml = config(stage_routes);
  replace_all(yaml, "strong: {", "strong: {upstream_model: claude-opus-5-5, ");
  replace_all(yaml, "cheap: {", "cheap: {upstream_model: claude-haiku-5-5, ");
  start_with(yaml);
  AgentConversation task("task", "auto");
  const auto thinking = nlohmann::json::parse(task.send_to(port).body)["content"][0];
  nlohmann::json& first_answer = task.call("Edit").request["messages"][1]["content"];
  first_answer.insert(first_answer.begin(), thinking);
  EXPECT_EQ(model_for(task), "strong");
  EXPECT_EQ(model_for(task.call("Edit")), "cheap");
}

TEST_F(Stages, RoutesThatLeaveConversationsOutGetAWarning) {
  const auto warnings = [&](std::string_view first, std::string_view second) {
    const std::string routes = fmt::format(
        "routes: [{{match: {{model: auto, {}}}, chain: [cheap]}}, {{match: {{model: auto, {}}}, chain: "
        "[half]}}]",
        first, second);
    return sluice({"check", "--config", folder.write("routes.yaml", config(routes))}).log;
  };
  EXPECT_TRUE(has(warnings("share: 20%", "share: 20%"), "will get a 404"));
  EXPECT_TRUE(has(warnings("stage: editing", "stage: stuck"), "will get a 404"));
  EXPECT_TRUE(has(warnings("share: 60%", "share: 60%"), "gets less than its share"));
  EXPECT_EQ(warnings("share: 30%", "share: 70%"), "");
  EXPECT_EQ(warnings("stage: [exploring, stuck]", "stage: editing"), "");
}

TEST_F(Stages, SharesAreFixedDisjointAndTakeSubagentsAlong) {
  start({.top = R"(
routes:
  - {name: first, match: {model: auto, share: 20%}, chain: [b]}
  - {name: second, match: {model: auto, share: 30%}, chain: [b]}
  - {name: rest, match: {model: auto}, chain: [a]})"});
  const auto route_of = [&](const HeaderLines& headers) {
    return post(plain_request("auto"), headers).header("x-sluice-route");
  };
  std::map<std::string, int> counts;
  for (int i = 0; i < 400; ++i) {
    const std::string route = route_of({fmt::format("X-Agent-Id: {}", i)});
    ++counts[route];
    if (i % 20 != 0) continue;
    EXPECT_EQ(route_of({"X-Agent-Id: sub", fmt::format("X-Parent-Agent-Id: {}", i)}), route);
  }
  EXPECT_NEAR(counts["first"], 80, 25);
  EXPECT_NEAR(counts["second"], 120, 28);
}

TEST_F(Stages, WrongValuesNameTheirFix) {
  const std::string file = folder.write("bad.yaml", config(R"(
defaults: {keep_warm: true}
routes: [{match: {model: auto, stage: typing, share: 0.2}, chain: [cheap]}])"));
  const Finished checked = sluice({"check", "--config", file});
  EXPECT_EQ(checked.status, 2);
  for (const char* fix : {"off, auto, or a time", "exploring", "such as 20%"})
    EXPECT_TRUE(has(checked.log, fix));
}

}  // namespace
}  // namespace sluice::test
