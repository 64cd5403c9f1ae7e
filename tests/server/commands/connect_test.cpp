#include <fmt/format.h>

#include <cstdio>

#include "sluice/config/yaml/document.hpp"
#include "sluice/config/yaml/values.hpp"
#include "support/gateway_test.hpp"

namespace sluice::test {
namespace {

const Strings every_client{"cline", "roo",    "claude-code", "codex", "opencode",   "continue",
                           "aider", "cursor", "openai",      "curl",  "gemini-cli", "qwen-code",
                           "kilo",  "pi",     "copilot",     "zed",   "goose"};

constexpr std::string_view two_models = R"(
listen: 127.0.0.1:9100
data_dir: data
providers: {p: {base_url: "http://127.0.0.1:9", api_key: "${PROVIDER_KEY}", unlisted: "extra-*"}}
models:
  large: {provider: p, context_window: 400000, max_output_tokens: 64000}
  small: {provider: p, context_window: 100000, max_output_tokens: 8000, aliases: [little]}
routes:
  - {match: {model: auto, task: plan}, chain: [large]}
  - {match: {model: auto}, chain: [small, large]}
)";

// The lines under the heading that has these words.
std::string step(const std::string& sheet, std::string_view words) {
  auto begin = sheet.find(words);
  if (begin == std::string::npos) return "no such step in:\n" + sheet;
  do {
    begin = sheet.find('\n', begin) + 1;
  } while (sheet[begin] == '#');
  return sheet.substr(begin, sheet.find("\n#", begin) - begin);
}

class Connect : public GatewayTest {
 protected:
  void configure(std::string_view more = "") const {
    folder.write("sluice.yaml", std::string(two_models).append(more));
  }

  std::string sheet(Strings arguments, const Strings& variables = {}) const {
    arguments.insert(arguments.begin(), "connect");
    const Finished finished = run_sluice(arguments, folder.path(), variables);
    EXPECT_EQ(finished.status, 0) << finished.log;
    return finished.out;
  }

  // What a shell prints for this script.
  std::string shell(const std::string& script) const {
    const std::string command = fmt::format("cd {} && env -i sh {} >printed", folder.path().string(),
                                            folder.write("steps.sh", script));
    // NOLINTNEXTLINE(bugprone-command-processor): a shell is what reads these steps
    EXPECT_EQ(pclose(popen(command.c_str(), "r")), 0) << script;
    return read_file(folder.path() / "printed");
  }
};

TEST_F(Connect, EveryClientGetsThisConfigsAddressAndModel) {
  configure();
  for (const std::string& client : every_client) {
    const std::string text = sheet({client});
    const std::string settings = text.substr(text.find('\n'), text.find("# Other models") - text.find('\n'));
    EXPECT_TRUE(
        has(settings, client == "cursor" ? "https://YOUR_PUBLIC_ADDRESS/v1" : "http://127.0.0.1:9100"));
    EXPECT_TRUE(has(settings, "auto")) << client;
    EXPECT_TRUE(has(text, "large, small")) << client;
    EXPECT_EQ(contains(text, "sluice keys create"), client == "cursor") << text;
    EXPECT_FALSE(has(text, "mcp"));
  }
  EXPECT_TRUE(has(sheet({"cursor"}), "from its own servers"));
}

TEST_F(Connect, ARoutedNameHasTheLimitsOfItsSmallestModel) {
  configure();
  const Parsed opencode(step(sheet({"opencode"}), "opencode.json"));
  const wire::Json models = opencode["provider"]["sluice"]["models"];
  EXPECT_EQ(opencode["model"].text(), "sluice/auto");
  EXPECT_EQ(models["auto"]["limit"].raw(), R"({"context": 100000, "output": 8000})");
  EXPECT_EQ(models["large"]["limit"].raw(), R"({"context": 400000, "output": 32000})");
  EXPECT_TRUE(
      has(sheet({"codex", "--model", "large"}), "model = \"large\"\nmodel_context_window = 400000\n"));
}

TEST_F(Connect, TheModelIsResolvedAsARequestsWouldBe) {
  configure();
  EXPECT_TRUE(has(sheet({"claude-code", "--model", "little"}), "export ANTHROPIC_MODEL=small\n"));
  EXPECT_FALSE(has(sheet({"claude-code", "--model", "extra-1"}), "CONTEXT_TOKENS"));
  const Finished unknown = sluice({"connect", "codex", "--model", "larg"});
  EXPECT_EQ(unknown.status, 2);
  EXPECT_TRUE(has(unknown.log, "the closest are: large"));
  EXPECT_EQ(sluice({"connect", "codex", "--model", "extra-\nrm"}).status, 2);
}

TEST_F(Connect, EachOfClaudeCodesTiersKeepsItsClass) {
  const auto expect_tiers = [&](const std::string& config, const Strings& opus_sonnet_haiku) {
    folder.write("sluice.yaml", config);
    const std::string printed = shell(
        step(sheet({"claude-code"}), "Run this") +
        "echo $ANTHROPIC_DEFAULT_OPUS_MODEL $ANTHROPIC_DEFAULT_SONNET_MODEL $ANTHROPIC_DEFAULT_HAIKU_MODEL "
        "$ENABLE_TOOL_SEARCH $CLAUDE_CODE_GATEWAY_HINT_HEADERS");
    EXPECT_EQ(trim(printed), join(opus_sonnet_haiku, " ") + " true 1");
  };
  const std::string relay = "providers: {p: {base_url: 'http://127.0.0.1:9'}}\n";
  expect_tiers(std::string(two_models), {"large", "auto", "auto"});
  expect_tiers(relay + R"(
models:
  usual: {provider: p, upstream_model: claude-sonnet-5-5}
  deep: {provider: p, upstream_model: claude-opus-5-5}
  quick: {provider: p, upstream_model: anthropic/claude-haiku-5.5})",
               {"claude-opus-5-5", "claude-sonnet-5-5", "quick"});
  expect_tiers(relay + R"(
models:
  usual: {provider: p, price: {input: 2, output: 10}}
  embedder: {provider: p, price: {input: 0.01, output: 0}}
  cheap: {provider: p, price: {input: 0.1, output: 0.5}}
  dear: {provider: p, price: {input: 4, output: 20}})",
               {"dear", "usual", "cheap"});
}

TEST_F(Connect, APublicAddressNeedsAKeyUnlessAnyoneMayCall) {
  configure();
  const std::string text = sheet({"cursor", "--url", "llm.example.com/team/v1/"});
  EXPECT_TRUE(has(text, "Override OpenAI Base URL  https://llm.example.com/team/v1\n"));
  EXPECT_TRUE(has(sheet({"roo", "--url", "https://llm.example.com"}), "YOUR_SLUICE_KEY"));
  configure("allow_anonymous: true");
  EXPECT_FALSE(has(sheet({"roo", "--url", "https://llm.example.com"}), "YOUR_SLUICE_KEY"));
}

TEST_F(Connect, NoKeyOfTheConfigIsPrinted) {
  configure("keys: [{name: ci, key: sk-sluice-private}]");
  for (const std::string& client : every_client) {
    const std::string text = sheet({client}, {"PROVIDER_KEY=sk-provider-private"});
    EXPECT_TRUE(has(text, "sluice keys create " + client));
    EXPECT_FALSE(has(text, "private"));
    EXPECT_FALSE(has(text, "unused"));
  }
}

TEST_F(Connect, ThePrintedStepMakesAKeyThatWorks) {
  start();
  ASSERT_EQ(sluice({"keys", "create", "colleague"}).status, 0);
  const std::string text = sheet({"claude-code"});
  const std::string printed =
      shell(fmt::format("sluice() {{ {} \"$@\"; }}\n{{\n{}{}}} >/dev/null 2>&1\n", SLUICE_BINARY,
                        step(text, "for a key"), step(text, "start claude")) +
            R"(echo "$ANTHROPIC_BASE_URL $ANTHROPIC_AUTH_TOKEN $ANTHROPIC_MODEL")");
  const auto words = split_list(printed, ' ');
  ASSERT_EQ(words.size(), 3U);
  EXPECT_EQ(words[0], fmt::format("http://127.0.0.1:{}", port));
  EXPECT_EQ(post(plain_request(words[2]), {fmt::format("Authorization: Bearer {}", words[1])}).status, 200);
}

TEST_F(Connect, ItKnowsWhatADaemonInAnotherShellServes) {
  EXPECT_TRUE(has(sheet({"claude-code"}), "ANTHROPIC_MODEL=demo\n"));
  daemon.emplace(Strings{"serve", "--listen", "127.0.0.1:0"}, folder.path(),
                 Strings{"ANTHROPIC_API_KEY=" + std::string(key_of_a), "ANTHROPIC_BASE_URL=" + a.url()});
  const std::string origin = fmt::format("http://127.0.0.1:{}", daemon->port());
  const std::string text =
      sheet({"claude-code"}, {"ANTHROPIC_BASE_URL=" + origin, "GEMINI_API_KEY=only-here"});
  EXPECT_TRUE(has(text, "ANTHROPIC_BASE_URL=" + origin + '\n'));
  EXPECT_TRUE(has(text, "ANTHROPIC_MODEL=auto\n"));
  EXPECT_TRUE(has(text, "claude-haiku"));
  EXPECT_FALSE(has(text, "gemini"));

  // The same data_dir, but not the config that the daemon runs on.
  const std::string other = folder.write("other.yaml", "listen: 127.0.0.1:9100\nbuiltin_catalogue: true");
  EXPECT_TRUE(has(sheet({"curl", "--config", other}), ":9100/v1"));
}

TEST_F(Connect, AModelsNameStaysTextInEveryLanguage) {
  const std::string name = R"(odd'"\ $(echo x) `echo y` {env:HOME} #: é)";
  std::string config(two_models);
  replace_all(config, "[little]}", fmt::format("[little]}}\n  {}: {{provider: p}}", quote(name)));
  folder.write("sluice.yaml", config);
  EXPECT_EQ(
      shell(step(sheet({"claude-code", "--model", name}), "Run this") + R"(printf %s "$ANTHROPIC_MODEL")"),
      name);
  const auto argument = [&](const std::string& client, int position) {
    return shell(fmt::format("{}() {{ printf %s \"${}\"; }}\n{}", client, position,
                             step(sheet({client, "--model", name}), "Run this")));
  };
  EXPECT_EQ(argument("cline", 7), name);
  EXPECT_EQ(argument("aider", 2), "openai/" + name);
  EXPECT_EQ(Parsed(argument("curl", 5))["model"].text(), name);

  const std::string json = step(sheet({"opencode", "--model", name}), "opencode.json");
  EXPECT_EQ(Parsed(json)["model"].text(), "sluice/" + name);
  EXPECT_FALSE(has(json, "{env:"));
  config::Document yaml("config.yaml", {});
  const config::Node root = yaml.parse(sheet({"continue", "--model", name}));
  EXPECT_EQ(Parsed(config::as_json(root))["models"].first()["model"].text(), name);
}

TEST_F(Connect, WithMcpServersEachClientGetsOneEntry) {
  configure("mcp_servers: {files: {command: cat}}\nkeys: [{name: ci, key: sk-sluice-private}]");
  const std::string url = "http://127.0.0.1:9100/mcp";
  for (const std::string& client : every_client) {
    const std::string text = sheet({client});
    EXPECT_TRUE(has(text, "--scopes inference,mcp"));
    EXPECT_TRUE(has(text, client == "aider" ? "no MCP client" : url));
  }
  for (const auto& [client, type] :
       {std::pair{"cline", "streamableHttp"}, {"roo", "streamable-http"}, {"cursor", ""}}) {
    const Parsed settings(step(sheet({client}), "merge into"));
    const wire::Json entry = settings["mcpServers"]["sluice"];
    EXPECT_EQ(entry["type"].text(), type);
    EXPECT_EQ(entry["url"].text(), url);
    EXPECT_EQ(entry["headers"]["Authorization"].text(), "Bearer YOUR_SLUICE_KEY");
  }
  EXPECT_EQ(
      Parsed(step(sheet({"opencode"}), "opencode.json"))["mcp"]["sluice"]["headers"]["Authorization"].text(),
      "Bearer {env:SLUICE_API_KEY}");
}

}  // namespace
}  // namespace sluice::test
