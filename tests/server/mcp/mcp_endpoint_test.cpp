#include <fmt/format.h>

#include <csignal>

#include "support/mcp_test.hpp"

namespace sluice::test {
namespace {

const std::string accepts_both = "Accept: application/json, text/event-stream";
constexpr std::string_view modern_meta = R"("_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",)"
                                         R"("io.modelcontextprotocol/clientCapabilities":{}})";

class McpEndpoint : public McpTest {
 protected:
  std::unique_ptr<Client> ask(std::string_view method, std::string_view members, HeaderLines headers = {}) {
    headers.push_back(accepts_both);
    return open(fmt::format(R"({{"jsonrpc":"2.0","id":7,"method":"{}","params":{{{}}}}})", method, members),
                headers, "/mcp");
  }

  std::unique_ptr<Client> ask_modern(const std::string& method, std::string_view members = "",
                                     HeaderLines headers = {}) {
    headers.insert(headers.end(), {"MCP-Protocol-Version: 2026-07-28", "Mcp-Method: " + method});
    return ask(method, fmt::format("{}{}", members, modern_meta), headers);
  }

  std::string new_session() {
    return "Mcp-Session-Id: " + ask("initialize", "")->finish().header("mcp-session-id");
  }
};

TEST_F(McpEndpoint, AClientWithAHandshakeListsAndCalls) {
  start_child();
  const Message greeting = ask("initialize", R"("protocolVersion":"2025-03-26")")->finish();
  EXPECT_EQ(greeting.json()["result"]["protocolVersion"].text(), "2025-03-26");
  EXPECT_EQ(post(R"({"jsonrpc":"2.0","method":"notifications/initialized"})", {}, "/mcp").status, 202);
  EXPECT_EQ(ask("ping", "")->finish().body, R"({"jsonrpc":"2.0","id":7,"result":{}})");
  EXPECT_EQ(ask("tools/list", "")->finish().json()["result"]["tools"].first()["name"].text(), "s__echo");
  EXPECT_EQ(ask("tools/call", R"("name":"s__echo","arguments":{"n":1})")->finish().body,
            R"({"jsonrpc":"2.0","id":7,"result":{"content":[{"type":"text","text":"echoed"}],)"
            R"("isError":false,"structuredContent":{"n":1}}})");
}

TEST_F(McpEndpoint, AModernClientNeedsNoHandshake) {
  start_child();
  EXPECT_TRUE(has(ask_modern("server/discover")->finish().body, R"("supportedVersions":["2026-07-28",)"));
  EXPECT_EQ(ask_modern("tools/list")->finish().json()["result"]["cacheScope"].text(), "private");
  const Message called = ask_modern("tools/call", R"("name":"s__echo",)", {"Mcp-Name: s__echo"})->finish();
  EXPECT_EQ(called.json()["result"]["resultType"].text(), "complete");

  const Message disguised =
      ask_modern("tools/call", R"("name":"s__crash",)", {"Mcp-Name: s__echo"})->finish();
  EXPECT_EQ(disguised.status, 400);
  EXPECT_EQ(disguised.json()["error"]["code"].integer(), -32020);
  EXPECT_EQ(diary.count("tools/call"), 1U);
}

TEST_F(McpEndpoint, TheModelGetsToReadWhatWentWrong) {
  start_child();
  const Message crashed = ask("tools/call", R"("name":"s__crash")")->finish();
  EXPECT_TRUE(crashed.json()["result"]["isError"].is_true());
  EXPECT_TRUE(has(crashed.body, "exited with status 3"));
  EXPECT_EQ(log_of(crashed)["status"].integer(), 502);
  const Message unknown = ask("tools/call", R"("name":"s__ecko")")->finish();
  EXPECT_EQ(unknown.json()["error"]["code"].integer(), -32602);
  EXPECT_TRUE(has(unknown.body, "s__echo"));
}

TEST_F(McpEndpoint, ProgressComesUnderTheClientsToken) {
  start_child();
  const auto events =
      ask("tools/call", R"("name":"s__progress","_meta":{"progressToken":"t"})")->finish().events();
  ASSERT_EQ(events.size(), 2U);
  EXPECT_TRUE(has(events[0], R"("params":{"progressToken":"t","progress":1,"total":2})"));
  EXPECT_TRUE(has(events[1], "finished"));
}

TEST_F(McpEndpoint, ALongCallIsKeptAlive) {
  Extra extra = with_servers("s: " + child());
  extra.defaults = "keepalive: 20ms";
  start(extra);
  const auto client = ask("tools/call", R"("name":"s__hold")");
  EXPECT_TRUE(client->sees(": keep-alive", 2));
  ASSERT_TRUE(diary.says(R"("name":"hold")"));
  EXPECT_EQ(invoke("s__release").status, 200);
  EXPECT_TRUE(has(client->finish().events().back(), "held"));
}

TEST_F(McpEndpoint, ANoticeCancelsOnlyTheCallOfItsOwnSession) {
  start_child();
  const std::string mine = new_session();
  const auto cancelled = ask("tools/call", R"("name":"s__hang")", {mine});
  const auto other = ask("tools/call", R"("name":"s__hold")", {new_session()});
  ASSERT_TRUE(diary.says("tools/call", 2));
  const char* notice = R"({"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}})";
  EXPECT_EQ(post(notice, {mine}, "/mcp").status, 202);

  const Message ended = cancelled->finish();
  EXPECT_TRUE(ended.complete);
  EXPECT_EQ(ended.body, "");
  EXPECT_TRUE(diary.says("notifications/cancelled"));
  EXPECT_EQ(invoke("s__release").status, 200);
  EXPECT_TRUE(has(other->finish().body, "held"));
}

TEST_F(McpEndpoint, ListenersHearOfChangesAndDoNotDelayAStop) {
  start_child("", "drain_timeout: 10min");
  EXPECT_FALSE(listed().empty());
  Client older(port);
  ASSERT_TRUE(older.send("GET", "/mcp", "", {accepts_both}).sees(": open"));
  const auto modern = ask_modern("subscriptions/listen", R"("notifications":{"toolsListChanged":true},)");
  ASSERT_TRUE(modern->sees("subscriptions/acknowledged"));

  EXPECT_EQ(invoke("s__grow").status, 200);
  EXPECT_TRUE(older.sees("tools/list_changed"));
  EXPECT_TRUE(
      modern->sees(R"(list_changed","params":{"_meta":{"io.modelcontextprotocol/subscriptionId":7}})"));
  ASSERT_TRUE(reload(with_servers("s: " + child("tools: [echo]"))));
  EXPECT_TRUE(older.sees("tools/list_changed", 2));

  daemon->signal(SIGTERM);
  EXPECT_TRUE(older.finish().complete);
  EXPECT_TRUE(has(modern->finish().events().back(), R"("resultType":"complete")"));
  EXPECT_EQ(daemon->wait(), 0);
}

}  // namespace
}  // namespace sluice::test
