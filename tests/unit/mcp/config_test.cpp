#include "sluice/config/mcp.hpp"
#include "unit/config/loaded.hpp"

namespace sluice::test {
namespace {

std::string mistakes_in(const std::string& servers, bool needs_secrets = true) {
  const auto config = config::load_text(two_models + "mcp_servers: {" + servers + "}", "none/sluice.yaml",
                                        {.needs_secrets = needs_secrets});
  return config ? "" : join(config.error(), "\n");
}

TEST(McpConfig, AChildGetsOnlyPathHomeAndItsOwnVariables) {
  const auto config = loaded("mcp_servers: {s: {command: npx, args: [-y, '--token=${T}'], env: {A: b}}}",
                             {{"PATH", "/bin"}, {"HOME", "/h"}, {"T", "t0ken"}, {"OPENAI_API_KEY", "k"}});
  const config::McpServer& server = *config.mcp->find("s");
  const auto& command = std::get<config::Command>(server.reached_by);
  EXPECT_EQ(command.environment, (config::Environment{{"A", "b"}, {"HOME", "/h"}, {"PATH", "/bin"}}));
  EXPECT_EQ(join(command.arguments), "-y, --token=t0ken");
  EXPECT_EQ(join(server.secrets), "t0ken");
  EXPECT_EQ(loaded(two_models + "mcp_servers: {}").mcp, nullptr);
}

TEST(McpConfig, MistakesNameTheirFix) {
  EXPECT_TRUE(has(mistakes_in("s: {}"), "either a command or a url"));
  EXPECT_TRUE(has(mistakes_in("s: {command: npx -y @a/b}"), "under args"));
  EXPECT_TRUE(has(mistakes_in("s: {command: x, headers: {A: b}}"), "only for a server with a url"));
  EXPECT_TRUE(has(mistakes_in("s: {url: 'ftp://x'}"), "http://"));
  EXPECT_TRUE(
      has(mistakes_in("s: {url: x.example, headers: {Mcp-Session-Id: a}}"), "sets this header itself"));
  EXPECT_TRUE(has(mistakes_in("s: {command: x, limits: {daily_usd: 1}}"), "no tokens and no cost"));
  EXPECT_TRUE(has(mistakes_in("s: {command: x, tools: []}"), "at least one tool"));
  EXPECT_TRUE(has(mistakes_in("s: {command: x}, S: {command: x}"), "letter case"));
  for (const std::string name : {"a__b", "a_", "1a", "a.b"})
    EXPECT_TRUE(has(mistakes_in(name + ": {command: x}"), "begins the names of its tools"));
}

TEST(McpConfig, OnlyTheDaemonNeedsTheVariables) {
  const std::string servers = "s: {command: x, env: {T: '${UNSET}'}}, r: {url: '${UNSET}'}";
  EXPECT_TRUE(has(mistakes_in(servers), "UNSET"));
  EXPECT_EQ(mistakes_in(servers, false), "");
}

TEST(McpConfig, AKeysToolsThatCanNeverFitAreAWarning) {
  const auto config = loaded(two_models +
                             "mcp_servers: {s: {command: x}}\n"
                             "keys: [{name: k, key: secret, tools: [read, 's__*', '*__read']}]");
  ASSERT_EQ(config.warnings.size(), 2U);
  EXPECT_TRUE(has(config.warnings[0], "lacks the scope mcp"));
  EXPECT_TRUE(has(config.warnings[1], "server__tool"));
}

}  // namespace
}  // namespace sluice::test
