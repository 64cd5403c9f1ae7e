#include <sys/resource.h>

#include "support/gateway_test.hpp"

namespace sluice::test {
namespace {

using Commands = GatewayTest;

const std::string shipped = SLUICE_SOURCE_DIR "/config/";

TEST_F(Commands, WithNoConfigAndNoKeyItServesTheDemo) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  const rlimit few{256, files.rlim_max};
  setrlimit(RLIMIT_NOFILE, &few);
  daemon.emplace(Strings{"serve", "--listen", "127.0.0.1:0"}, folder.path());
  setrlimit(RLIMIT_NOFILE, &files);
  port = daemon->port();
  EXPECT_TRUE(daemon->prints("OPENAI_API_KEY"));
  EXPECT_TRUE(daemon->prints("`sluice connect CLIENT`"));
  EXPECT_TRUE(daemon->prints("The dashboard is at http://127.0.0.1:" + std::to_string(port) + "/\n"));
  EXPECT_EQ(post(stream_request("demo")).events().back(), "[DONE]");
  EXPECT_TRUE(has(post(plain_request("demo")).body, "simulated"));
  prlimit(daemon->id(), RLIMIT_NOFILE, nullptr, &files);
  EXPECT_EQ(files.rlim_cur, files.rlim_max);
}

TEST_F(Commands, WithNoConfigAKeyTurnsItsProviderOn) {
  daemon.emplace(Strings{"serve", "--listen", "127.0.0.1:0"}, folder.path(),
                 Strings{"OPENAI_API_KEY=" + std::string(key_of_a) + "\r\n", "OPENAI_BASE_URL=" + a.url()});
  port = daemon->port();
  EXPECT_EQ(post(plain_request("auto")).header("x-sluice-model"), "gpt-6.1-terra");
  EXPECT_EQ(post(plain_request("auto"), {"X-Task: summary"}).header("x-sluice-model"), "gpt-6-luna");
  EXPECT_EQ(log_of(post(plain_request("gpt-unheard-of")))["cost_usd"].raw(), "null");
  EXPECT_EQ(post(plain_request("demo")).status, 404);
  EXPECT_EQ(a.requests().at(0).header("authorization"), "Bearer " + std::string(key_of_a));
}

TEST_F(Commands, ItWillNotListenToANetworkWithNoKeys) {
  const Finished refused = sluice({"serve", "--listen", "0.0.0.0:0"});
  EXPECT_EQ(refused.status, 2);
  EXPECT_TRUE(has(refused.log, "allow_anonymous"));
}

TEST_F(Commands, EveryMistakeInAConfigIsReportedAtOnceWithItsLine) {
  folder.write("sluice.yaml", R"(providers:
  relay:
    base_url: https://relay.example
    api_key: ${RELAY_KEY}
models:
  sonnet: {provider: relai, contxt_window: 5}
  flash: {provider: relay}
  flash: {provider: relay}
routes:
  - chain: [sonet]
    timeout: soon
)");
  for (const char* command : {"check", "serve"}) {
    const Finished finished = sluice({command});
    EXPECT_EQ(finished.status, 2);
    EXPECT_EQ(finished.log,
              "sluice.yaml:4: providers.relay.api_key: the variable RELAY_KEY is not set; export it, or put "
              "it in a .env file beside the config\n"
              "sluice.yaml:6: models.sonnet.contxt_window: unknown key \"contxt_window\" (closest: "
              "\"context_window\")\n"
              "sluice.yaml:6: models.sonnet.provider: unknown provider \"relai\" (closest: \"relay\")\n"
              "sluice.yaml:8: models.flash: duplicate key \"flash\", first given on line 7; keep one\n"
              "sluice.yaml:10: routes[0].chain[0]: unknown model \"sonet\" (closest: \"sonnet\")\n"
              "sluice.yaml:11: routes[0].timeout: expected a duration with its unit (ms, s, min, h or d), "
              "such as 30s, found \"soon\"\n");
  }
}

TEST_F(Commands, AKeyWithAnOddByteIsRefusedByPositionAndNotShown) {
  folder.write("sluice.yaml",
               "providers: {p: {base_url: relay.example, api_key: \"${KEY}\"}}\nmodels: {m: {provider: p}}");
  const Finished odd = run_sluice({"check"}, folder.path(), {"KEY=sk-abc\u200bdef"});
  EXPECT_EQ(odd.status, 2);
  EXPECT_TRUE(has(odd.log, "position 7"));
  EXPECT_FALSE(has(odd.log, "sk-abc"));
  EXPECT_TRUE(has(run_sluice({"check"}, folder.path(), {"KEY= "}).log, "is empty"));
  folder.write(".env", "# secrets\r\nexport KEY='sk-abc'\r\n");
  EXPECT_EQ(sluice({"check"}).status, 0);
}

TEST_F(Commands, AWrongCallExitsWithTwo) {
  for (const Strings& call :
       std::vector<Strings>{{},
                            {"srve"},
                            {"serve", "--listen", "nowhere"},
                            {"check", "--config", "missing.yaml"},
                            {"connect"},
                            {"connect", "emacs"},
                            {"connect", "curl", "--url", "ftp://gateway.example"},
                            {"keys", "create", "k", "--scopes", "mcp", "--tools", "read_file"},
                            {"keys", "create", "k", "--tools", "files__read_file"},
                            {"report", "--by", "usr"},
                            {"report", "--since", "lately"},
                            {"budget", "grant", "workspace:api", "5"},
                            {"explain", "missing.json"}}) {
    const Finished finished = sluice(call);
    EXPECT_EQ(finished.status, 2) << join(call, " ");
    EXPECT_NE(finished.log, "");
  }
}

TEST_F(Commands, AKeysToolsAreKeptAndListed) {
  EXPECT_EQ(
      sluice({"keys", "create", "reader", "--scopes", "mcp", "--tools", "files__read*,search__web"}).status,
      0);
  EXPECT_EQ(sluice({"keys", "create", "worker", "--scopes", "inference,mcp"}).status, 0);
  EXPECT_EQ(sluice({"keys", "create", "talker"}).status, 0);
  const std::string list = sluice({"keys", "list"}).out;
  EXPECT_TRUE(
      glob_matches("*\nreader * mcp * files__read?,search__web *\nworker * inference,mcp * all *\n"
                   "talker * inference * - *",
                   list))
      << list;
}

TEST_F(Commands, ShippedConfigsLoadWithNoWarning) {
  for (const char* name : {"sluice.example.yaml", "team-relay.yaml", "by-task.yaml", "by-stage.yaml"}) {
    const Finished finished = run_sluice({"check", "--config", shipped + name}, folder.path(),
                                         {"HOLYSHEEP_API_KEY=dummy", "OPENAI_API_KEY=dummy",
                                          "DEEPSEEK_API_KEY=dummy", "ANTHROPIC_API_KEY=dummy"});
    EXPECT_EQ(finished.status, 0) << name;
    EXPECT_EQ(finished.log, "");
  }
}

TEST_F(Commands, ExplainShowsTheShippedPolicies) {
  const auto policy = [&](const std::string& config, const std::string& model, const std::string& persona,
                          const std::string& task) {
    const Parsed shown(
        sluice({"explain", folder.write("request.json", plain_request(model)), "--config", shipped + config,
                "--format", "json", "--header", "X-Persona: " + persona, "--header", "X-Task: " + task})
            .out);
    std::string text;
    for (const wire::Json name : shown["chain"]) text += name.text() + ' ';
    return text.append(shown["max_output_tokens"].raw());
  };
  const std::string team = "team-relay.yaml";
  EXPECT_EQ(policy(team, "auto", "cline-plan", ""), "claude-sonnet-4.5 gemini-2.5-flash 8192");
  EXPECT_EQ(policy(team, "auto", "claude-code-compaction", ""), "claude-sonnet-4.5 gemini-2.5-flash null");
  EXPECT_EQ(policy(team, "auto", "roo-architect", ""), "gpt-4.1 deepseek-v3.2 6144");
  EXPECT_EQ(policy(team, "auto", "roo-reviewer", ""), "claude-sonnet-4.5 gpt-4.1 4096");
  EXPECT_EQ(policy(team, "auto", "roo-coder", ""), "deepseek-v3.2 gemini-2.5-flash 4096");
  EXPECT_EQ(policy(team, "deepseek-v3-2", "claude-code-subagent", ""), "deepseek-v3.2 gemini-2.5-flash 8192");
  EXPECT_EQ(policy(team, "claude-3-5-sonnet", "opencode-compaction", ""),
            "claude-sonnet-4.5 gemini-2.5-flash null");
  EXPECT_EQ(policy("by-task.yaml", "auto", "roo-architect", ""), "claude-sonnet-4.5 gpt-4.1 8192");
  EXPECT_EQ(policy("by-task.yaml", "auto", "", "bulk"), "deepseek-v3.2 gemini-2.5-flash 4096");
}

TEST_F(Commands, TheMockFollowsItsScript) {
  folder.write("drill.yaml", R"(
- {model: a, times: 1, status: 529}
- {contains: private, text: one two three, break_after: 2, break_with: end, times: 1}
- {calls: [{name: write, arguments: {path: x.txt}}], input_tokens: 7, output_tokens: 9})");
  Process mock({"mock", "--listen", "127.0.0.1:0", "--script", "drill.yaml"}, folder.path());
  start({.a = "fallback: []", .provider_a = "base_url: \"127.0.0.1:" + std::to_string(mock.port()) + '"'});
  const Message broken = post(stream_request());
  EXPECT_EQ(broken.header("x-sluice-attempts"), "2");
  EXPECT_TRUE(has(broken.body, " two"));
  EXPECT_EQ(log_of(broken)["outcome"].text(), "truncated");
  const Message called = post(plain_request());
  EXPECT_TRUE(has(called.body, R"("arguments":"{\"path\":\"x.txt\"}")"));
  EXPECT_EQ(log_of(called)["output_tokens"].integer(), 9);
}

}  // namespace
}  // namespace sluice::test
