#include "savings_test.hpp"

// What a replay predicts, and what the reports say was saved, against a second daemon that really runs the
// other config.

namespace sluice::test {
namespace {

constexpr std::string_view all_on_strong = "routes: [{match: {model: auto}, chain: [strong]}]";

class Rerun : public SavingsTest {
 protected:
  void start_both(std::string_view first, std::string_view second) {
    start_with(config(first));
    other_config =
        other_folder.write("sluice.yaml", "data_dir: data\n" + config(second, "sk-second-0123456789"));
    other.emplace(Strings{"serve", "--listen", "127.0.0.1:0"}, other_folder.path());
  }

  void send_both(const AgentConversation& conversation) {
    send(conversation);
    EXPECT_EQ(conversation.send_to(other.value().port()).status, 200);
  }

  // The last task stays long enough on each model for the other's last turn to be out of a mark's reach.
  void work(bool has_marks) {
    for (const int edits : {1, 4, 14}) {
      AgentConversation task("task-" + std::to_string(edits), "auto");
      task.has_marks = has_marks;
      send_both(task);
      for (int i = 0; i < 3; ++i) send_both(task.call("Read"));
      for (int i = 0; i < edits; ++i) send_both(task.call("Edit"));
      for (int i = 0; i < 2; ++i) send_both(task.fail());
      for (int i = 0; i < 5; ++i) send_both(task.call("Edit"));
      send_both(task.say("And the docs."));
    }
  }

  double other_total(std::string_view field) const {
    return Parsed(run_sluice({"report", "--format", "json"}, other_folder.path()).out)["total"][field]
        .number()
        .value_or(-1);
  }

  // Each ledger is replayed under both configs.
  void expect_replays_agree() const {
    const auto replayed = [](const TempFolder& ledger, const std::string& policy) {
      const Parsed result(run_sluice({"replay", "--policy", policy, "--format", "json"}, ledger.path()).out);
      return result["replayed"]["cost_usd"].number().value_or(-1);
    };
    const std::string own_config = folder.path() / "sluice.yaml";
    const double first = total("cost_usd");
    const double second = other_total("cost_usd");
    EXPECT_GT(std::abs(second / first - 1), 0.05);
    EXPECT_NEAR(replayed(folder, other_config), second, 0.02 * second);
    EXPECT_NEAR(replayed(other_folder, own_config), first, 0.02 * first);
    EXPECT_NEAR(replayed(folder, own_config), first, 1e-9);
    EXPECT_NEAR(replayed(other_folder, other_config), second, 1e-9);
  }

  TempFolder other_folder;
  std::string other_config;
  std::optional<Process> other;
};

TEST_F(Rerun, AChangeOfModel) {
  lifetime = "5min";
  start_both(all_on_strong, "routes: [{match: {model: auto}, chain: [half]}]");
  work(true);
  expect_replays_agree();
}

TEST_F(Rerun, StageRoutesWithTheAgentsMarks) {
  lifetime = "5min";
  start_both(all_on_strong, stage_routes);
  work(true);
  expect_replays_agree();
  const double saved = total("cost_usd") - other_total("cost_usd");
  EXPECT_NEAR(other_total("saved_by_routing_usd"), saved, 0.02 * std::abs(saved));
  EXPECT_EQ(total("saved_usd"), 0);
}

TEST_F(Rerun, StageRoutesInATrialWithSluicesMarks) {
  lifetime = "5min";
  std::string trial(stage_routes);
  replace_all(trial, "stage: editing", "stage: editing, share: 70%");
  start_both(all_on_strong, trial);
  work(false);
  expect_replays_agree();
  const double saved = total("cost_usd") - other_total("cost_usd");
  EXPECT_NEAR(other_total("saved_by_routing_usd"), saved, 0.02 * total("cost_usd"));
}

TEST_F(Rerun, ACheaperModelThatGetsNoMarksIsALoss) {
  lifetime = "5min";
  start_both(all_on_strong, R"(
routes:
  - {match: {model: auto, share: 100%}, chain: [unmarked]}
  - {match: {model: auto}, chain: [strong]})");
  work(false);
  expect_replays_agree();
  const double saved = total("cost_usd") - other_total("cost_usd");
  EXPECT_LT(saved, 0);
  EXPECT_NEAR(other_total("saved_by_routing_usd"), saved, 0.02 * other_total("cost_usd"));
}

TEST_F(Rerun, NoStageMovesToAModelThatGetsNoMarks) {
  lifetime = "5min";
  std::string routes(stage_routes);
  replace_all(routes, "cheap", "unmarked");
  start_both("routes: [{match: {model: auto}, chain: [unmarked]}]", routes);
  work(false);
  expect_replays_agree();
  EXPECT_FALSE(has(other.value().log(), R"("model":"unmarked")"));
}

TEST_F(Rerun, CacheMarksSaveWhatTheyAreSaidTo) {
  lifetime = "5min";
  start_both(std::string(all_on_strong) + "\ndefaults: {cache_marks: false}", all_on_strong);
  work(false);
  const double saved = total("cost_usd") - other_total("cost_usd");
  EXPECT_NEAR(other_total("saved_by_marks_usd"), saved, 0.02 * saved);
}

TEST_F(Rerun, KeepWarm) {
  start_both("defaults: {keep_warm: 7s}", "");
  AgentConversation refreshed("refreshed");
  AgentConversation thinking("thinking");
  thinking.request["thinking"] = {{"type", "enabled"}, {"budget_tokens", 2000}};
  thinking.request["system"][0]["text"] = std::string(12'000, 't');
  send_both(thinking);
  send_both(refreshed);
  send_both(refreshed.call("Read"));
  ASSERT_TRUE(is_refreshed("refreshed", 2));
  send_both(thinking.say("Go on."));
  send_both(refreshed.say("Go on."));
  ASSERT_TRUE(is_refreshed("refreshed", 4));

  expect_replays_agree();
  const double saved = other_total("cost_usd") - total("cost_usd");
  EXPECT_NEAR(total("saved_by_warming_usd"), saved, 0.02 * saved);
  const Parsed estimate = Client(other.value().port()).send("GET", "/admin/warming", "", {}).finish().json();
  EXPECT_GT(estimate["would_save_usd"].number(), 0);
  EXPECT_EQ(estimate["days"].integer(), 7);
}

using Saved = SavingsTest;

TEST_F(Saved, NeitherAnUnpricedModelNorAnOutageNorACallersChoiceCounts) {
  start_mock("- {model: near, status: 529}");
  start_with(config(R"(
routes:
  - {match: {model: auto, task: bulk}, chain: [unpriced]}
  - {match: {model: auto}, chain: [near, cheap]})"));
  AgentConversation bulk("bulk", "auto");
  bulk.more_headers = {"X-Task: bulk"};
  send(bulk);
  EXPECT_EQ(get("/admin/spend?baseline=strong").json()["total"]["priced_baseline_usd"].number(), 0);
  send(AgentConversation("outage", "auto"));
  send(AgentConversation("chosen", "cheap"));
  AgentConversation steered("steered");
  steered.more_headers = {"X-Failover-Chain: cheap"};
  send(steered);
  EXPECT_EQ(total("saved_usd"), 0);
  EXPECT_TRUE(has(sluice({"report", "--baseline", "strong"}).out, "(90.0%)"));
}

TEST_F(Saved, AMissWithNoPauseIsNotPutDownToOne) {
  lifetime = "5min";
  start_mock("- {cache_lifetime: 0s}");
  start_with(config(""));
  AgentConversation task("task");
  send(task);
  EXPECT_EQ(send(task.call("Read"))["cache_miss"].text(), "expired");
  EXPECT_TRUE(get("/admin/requests").json()["requests"].first()["cache_miss"]["is_after_pause"].is_false());
}

}  // namespace
}  // namespace sluice::test
