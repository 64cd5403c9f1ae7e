#include <fmt/format.h>

#include "support/mcp_test.hpp"

namespace sluice::test {
namespace {

using McpRules = McpTest;

const HeaderLines as_reader{"Authorization: Bearer key-of-reader"};
const std::string keys = R"(keys:
  - {name: reader, key: key-of-reader, scopes: [mcp], tools: ["s__e*", s__dotted.name]}
  - {name: talker, key: key-of-talker})";

TEST_F(McpRules, EveryDialectsCallGetsTheSameEnvelope) {
  start_child();
  for (const char* call : {
           R"({"mcp_server":"s","tool":"echo","arguments":{"n":1}})",
           R"({"id":"c","type":"function","function":{"name":"s__echo","arguments":"{\n\"n\":1}"}})",
           R"({"type":"function_call","call_id":"c","name":"s__echo","arguments":"{\"n\":1}"})",
           R"({"type":"tool_use","id":"c","name":"s__echo","input":{"n":1}})",
           R"({"functionCall":{"name":"s__echo","args":{"n":1}},"thoughtSignature":"x"})",
       }) {
    const Message response = post(call, {"X-Mcp-Version: 2025-06-18"}, invoke_path);
    EXPECT_TRUE(
        has(response.body, R"({"ok":true,"content":[{"type":"text","text":"echoed"}],"structured":{)"));
    EXPECT_TRUE(has(response.body, R"("n":1},"mcp_server":"s","tool":"echo","duration_ms":)"));
  }
}

TEST_F(McpRules, AMendedNameReachesItsTool) {
  start_child();
  const std::string name = listed().back();
  EXPECT_TRUE(name.starts_with("s__dotted_name_"));
  const Message response = post(fmt::format(R"({{"name":"{}"}})", name), {}, invoke_path);
  EXPECT_EQ(text_of(response), "dotted.name");
  EXPECT_EQ(response.json()["tool"].text(), "dotted.name");
}

TEST_F(McpRules, AToolsOwnFailureIsA200) {
  start_child();
  for (const auto& [tool, text] :
       {std::pair{"s__fail", "No such file."}, {"s__refuse", "A path is needed."}}) {
    const Message response = invoke(tool);
    EXPECT_EQ(text_of(response), text);
    EXPECT_TRUE(response.json()["ok"].is_false());
    EXPECT_EQ(log_of(response)["outcome"].text(), "tool_error");
  }
}

TEST_F(McpRules, MistakesAreNamed) {
  start(with_servers("files: " + child()));
  const Message server = invoke("fils__echo");
  EXPECT_EQ(server.error_code(), "tool_not_found");
  EXPECT_TRUE(has(server.body, "Closest: files."));
  const Message tool = invoke("files__ecko");
  EXPECT_EQ(tool.status, 404);
  EXPECT_TRUE(has(tool.body, "Closest: files__echo,"));
  EXPECT_EQ(post(R"({"command":"id","url":"http://x"})", {}, invoke_path).status, 400);
  EXPECT_EQ(invoke("files__echo", "[1]").status, 400);
  EXPECT_EQ(get("/v1/mcp/tools?format=yaml").status, 400);
  EXPECT_EQ(get(invoke_path).status, 405);
  EXPECT_EQ(diary.count("tools/call"), 0U);
}

TEST_F(McpRules, AKeyNeedsTheScopeAndSeesOnlyItsTools) {
  start(with_servers("s: " + child() + ", secret: " + child(), keys));
  for (const char* path : {"/v1/mcp/tools", "/v1/mcp/invoke", "/mcp"}) {
    EXPECT_EQ(post("{}", {}, path).status, 401);
    EXPECT_EQ(post("{}", {"x-api-key: key-of-talker"}, path).status, 403);
    EXPECT_EQ(post("{}", {as_reader[0], "Origin: https://elsewhere.example"}, path).status, 403);
  }
  const Strings names = listed(as_reader);
  ASSERT_EQ(names.size(), 2U);
  EXPECT_EQ(invoke(names[0], "{}", as_reader).status, 200);
  EXPECT_EQ(invoke(names[1], "{}", as_reader).status, 200);
  EXPECT_EQ(invoke("s__pid", "{}", as_reader).status, 403);
  EXPECT_EQ(invoke("secret__echo", "{}", as_reader).status, 403);
  EXPECT_FALSE(has(invoke("s__pidd", "{}", as_reader).body, "s__pid,"));
  EXPECT_EQ(diary.count("started"), 1U);
  EXPECT_EQ(diary.count("tools/call"), 2U);
}

TEST_F(McpRules, AServersAllowListHidesTheRest) {
  start_child("tools: [echo, 'p*']");
  EXPECT_EQ(listed(), (Strings{"s__echo", "s__pid", "s__progress"}));
  EXPECT_EQ(invoke("s__crash").status, 404);
}

TEST_F(McpRules, AServersLimitRefusesAfterMaxWaitAndFollowsAReload) {
  Extra extra = with_servers("s: " + child("limits: {rate: 1/h}"));
  extra.defaults = "max_wait: 50ms";
  start(extra);
  EXPECT_EQ(invoke("s__echo").status, 200);
  const Message refused = invoke("s__echo");
  EXPECT_EQ(refused.status, 429);
  EXPECT_TRUE(has(refused.body, "mcp:s has a rate of 1"));
  EXPECT_NE(refused.header("retry-after"), "");
  ASSERT_TRUE(reload(extra));
  EXPECT_EQ(invoke("s__echo").status, 429);
  EXPECT_EQ(diary.count("tools/call"), 1U);
}

TEST_F(McpRules, ToolsAndModelsShareACallersSlots) {
  Extra extra = with_servers("s: " + child(), R"(workspaces: {"*": {limits: {concurrency: 1}}})");
  extra.defaults = "max_wait: 50ms";
  start(extra);
  const auto holder = begin("s__hold", {"X-Workspace: api"});
  ASSERT_TRUE(diary.says(R"("name":"hold")"));
  EXPECT_EQ(post(plain_request(), {"X-Workspace: api"}).status, 429);
  EXPECT_EQ(invoke("s__release", "{}", {"X-Workspace: web"}).status, 200);
  EXPECT_EQ(holder->finish().status, 200);
  EXPECT_EQ(post(plain_request(), {"X-Workspace: api"}).status, 200);
}

TEST_F(McpRules, ASpentBudgetStopsModelsButNotTools) {
  Extra extra = with_servers("s: " + child(), R"(users: {"*": {limits: {daily_usd: 1}}})");
  extra.a = extra.b = "price: {input: 1, output: 1}, max_output_tokens: 100";
  start(extra);
  a.always(answers("Hello", 2'000'000, 5));
  EXPECT_EQ(post(plain_request()).status, 200);
  EXPECT_EQ(post(plain_request()).status, 402);
  EXPECT_EQ(invoke("s__echo").status, 200);
}

TEST_F(McpRules, ACallIsCountedWithoutItsArgumentsOrResult) {
  start_child();
  const Message response =
      invoke("s__echo", fmt::format(R"({{"text":"{}"}})", prompt_text), {"X-Workspace: api"});
  EXPECT_TRUE(has(response.body, prompt_text));
  EXPECT_EQ(log_of(response)["tool"].text(), "s__echo");
  EXPECT_EQ(invoke("s__fail").status, 200);
  EXPECT_EQ(invoke("s__made-up").status, 404);

  const std::string csv = sluice({"report", "--by", "route,provider,model,workspace", "--format", "csv"}).out;
  EXPECT_TRUE(has(csv, "mcp,mcp:s,s__echo,api,1,"));
  const Parsed all = report();
  EXPECT_EQ(all["total"]["requests"].integer(), 3);
  EXPECT_EQ(all["total"]["cost_usd"].number(), 0);
  const std::string metrics = get("/metrics").body;
  EXPECT_TRUE(has(metrics, R"(sluice_tool_calls_total{outcome="ok",server="s",tool="echo"} 1)"));
  EXPECT_TRUE(has(metrics, R"(sluice_tool_calls_total{outcome="tool_not_found",server="s",tool="none"} 1)"));
  EXPECT_TRUE(has(metrics, R"(sluice_mcp_server_starts_total{server="s"} 1)"));
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder.path() / "data")) {
    EXPECT_FALSE(file.is_regular_file() && contains(read_file(file), prompt_text)) << file;
  }
}

}  // namespace
}  // namespace sluice::test
