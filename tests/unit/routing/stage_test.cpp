#include "sluice/routing/stage.hpp"

#include <nlohmann/json.hpp>

#include "support/basics.hpp"
#include "unit/config/loaded.hpp"

namespace sluice::routing {
namespace {

using config::Stage;
using nlohmann::json;

struct ToolStep {
  std::string tool;
  std::string result;
  std::string command = "make test";
};
using ToolSteps = std::vector<ToolStep>;

Stage stage_of_body(Dialect dialect, const std::string& body, const Headers& headers) {
  static const config::Config config = test::loaded(test::two_models);
  const auto request = dialect::read_request({dialect}, Buffer(body));
  EXPECT_TRUE(request);
  return stage_of(*request, identify(*request, headers, nullptr, config), config.recognition);
}

// A step with no tool is a person's message.
json history_of(Dialect dialect, const ToolSteps& steps) {
  json items = json::array({{{"role", "user"}, {"content", "Fix it."}}});
  for (const auto& [tool, result, command] : steps) {
    const std::string id = "call_" + std::to_string(items.size());
    const json arguments{{"command", command}};
    if (tool.empty()) {
      items.push_back({{"role", "user"}, {"content", result}});
    } else if (dialect == Dialect::anthropic) {
      items.push_back(
          {{"role", "assistant"},
           {"content", {{{"type", "tool_use"}, {"id", id}, {"name", tool}, {"input", arguments}}}}});
      items.push_back({{"role", "user"},
                       {"content", {{{"type", "tool_result"}, {"tool_use_id", id}, {"content", result}}}}});
    } else if (dialect == Dialect::openai) {
      const json function{{"name", tool}, {"arguments", arguments.dump()}};
      items.push_back({{"role", "assistant"}, {"tool_calls", {{{"id", id}, {"function", function}}}}});
      items.push_back({{"role", "tool"}, {"tool_call_id", id}, {"content", result}});
    } else {
      items.push_back(
          {{"type", "function_call"}, {"call_id", id}, {"name", tool}, {"arguments", arguments.dump()}});
      items.push_back({{"type", "function_call_output"}, {"call_id", id}, {"output", result}});
    }
  }
  return items;
}

void expect_stage(Stage expected, const ToolSteps& steps, std::string_view agent = "") {
  Headers headers;
  headers.add("User-Agent", agent);
  for (const Dialect dialect : {Dialect::openai, Dialect::anthropic, Dialect::responses}) {
    const json body{{"model", "m"},
                    {dialect == Dialect::responses ? "input" : "messages", history_of(dialect, steps)}};
    EXPECT_EQ(name_of(stage_of_body(dialect, body.dump(), headers)), name_of(expected)) << body.dump();
  }
}

const ToolStep good_edit{"Edit", "Updated. 12: raise AssertionError"};
const ToolStep good_read{"Read", "Traceback (most recent call last): in a log"};
const ToolStep failed_test{"Bash", "Process exited with code 1\nOutput:\n"};

TEST(StageOf, EditingBeginsWithAnEditThatSucceededSinceAPersonSpoke) {
  expect_stage(Stage::exploring, {});
  expect_stage(Stage::exploring, {good_read, good_read, good_read});
  expect_stage(Stage::exploring, {{"Edit", "Error: no such text"}});
  expect_stage(Stage::editing, {good_edit, good_read, {"", "<system-reminder>A note"}});
  expect_stage(Stage::exploring, {good_edit, {"", "Now the docs."}, good_read});
  expect_stage(Stage::exploring, {good_edit, {"ask_followup_question", "<answer>Yes</answer>"}});
}

TEST(StageOf, ACommandEditsIfItWritesToTheProject) {
  expect_stage(Stage::editing, {{"exec_command", "", "cat <<'EOF' > a.txt"}});
  expect_stage(Stage::editing, {{"bash", "", "sed -i s/a/b/ a.txt"}});
  expect_stage(Stage::exploring, {{"bash", "", "echo a > /dev/null"}});
  expect_stage(Stage::exploring, {{"bash", "", "cat a.txt 2>&1 | head"}});
  expect_stage(Stage::editing, {{"bash", "", "sed -i s/a/b/ a.txt && make > /dev/null"}});
  expect_stage(Stage::exploring, {{"bash", "", "echo hi; pytest > out.log"}});
  expect_stage(Stage::exploring, {{"bash", "", "rg -n apply_patch src"}});
  expect_stage(Stage::exploring, {{"grep", "", "sed -i"}});
}

TEST(StageOf, StuckWhileFailuresRepeatAndForTwoTurnsAfter) {
  expect_stage(Stage::editing, {good_edit, failed_test});
  expect_stage(Stage::stuck, {failed_test, good_read, good_edit, failed_test});
  expect_stage(Stage::stuck, {failed_test, failed_test, good_edit, good_read});
  expect_stage(Stage::editing, {failed_test, failed_test, good_edit, good_read, good_read});
  expect_stage(Stage::exploring, {failed_test, good_read, good_read, good_read, failed_test});
  expect_stage(Stage::exploring, {failed_test, failed_test, {"", "Try another way."}});

  const auto failing = [](const char* command) { return ToolStep{"Bash", "Exit code 1", command}; };
  expect_stage(Stage::exploring, {failing("grep a"), failing("grep b")});
  expect_stage(Stage::stuck, {failing("grep a"), failing("grep b"), failing("grep c")});
  expect_stage(Stage::exploring, {{"bash", "a.py: SyntaxError", "grep a"},
                                  {"bash", "b.py: AssertionError", "grep b"},
                                  {"bash", "c.py: FAILED", "grep c"}});
  expect_stage(Stage::stuck, {{"bash", "AssertionError: 1 != 2", "pytest"},
                              {"bash", "AssertionError: 3 != 2", "pytest -x"}});
  const ToolStep long_output{"bash", std::string(50'000, '.') + "AssertionError"};
  expect_stage(Stage::stuck, {long_output, long_output});
  const ToolStep quotes_an_error{"exec_command", "Process exited with code 0\nOutput:\nAssertionError"};
  expect_stage(Stage::exploring, {quotes_an_error, quotes_an_error});
}

TEST(StageOf, AnAgentHasWordingsOfItsOwn) {
  const ToolStep refused{"editor", R"({"query":"edit:a.txt","success":false})"};
  expect_stage(Stage::stuck, {refused, refused}, "Cline/4");
  expect_stage(Stage::editing, {refused, refused});
  expect_stage(Stage::exploring, {{"edit", "File /a/b.py not found"}}, "opencode/1");
  expect_stage(Stage::exploring, {{"apply_patch", "Changes were rejected by the user."}}, "RooCode/3");
  const ToolStep quoting{"read_file", "1 | <error_details>"};
  expect_stage(Stage::exploring, {quoting, quoting}, "RooCode/3");
}

TEST(StageOf, RecordedRequestsOfRealAgents) {
  if (test::fixtures().empty()) GTEST_SKIP() << "SLUICE_FIXTURES is not set";
  int editing = 0;
  for (const auto& file : std::filesystem::directory_iterator(test::fixtures() / "clients/requests")) {
    const std::string name = file.path().filename();
    if (!contains(name, "first-turn") && !contains(name, "after-tool")) continue;
    const test::Parsed capture(test::read_file(file));
    Headers headers;
    for (const wire::Json header : capture["headers"]) headers.add(header.key().bytes, header.text());
    const std::string target = capture["path"].text();
    const auto endpoint =
        dialect::endpoint_at(dialect::bare_path(std::string_view(target).substr(0, target.find('?'))));
    const bool has_edited = contains(name, "after-tool") && !contains(name, "plan");
    editing += has_edited ? 1 : 0;
    EXPECT_EQ(name_of(stage_of_body(endpoint.value().dialect, std::string(capture["body"].raw()), headers)),
              has_edited ? "editing" : "exploring")
        << name;
  }
  EXPECT_GT(editing, 5);
}

}  // namespace
}  // namespace sluice::routing
