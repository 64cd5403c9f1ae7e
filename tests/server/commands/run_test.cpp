#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <csignal>

#include "support/gateway_test.hpp"

namespace sluice::test {
namespace {

// The agent is a shell script named `copilot`. It prints its base URL, so that the test can call on its
// behalf, and then waits to be told to end.
class RunCommand : public GatewayTest {
 protected:
  static constexpr std::string_view waiting_agent =
      "trap 'kill $!; exit 7' TERM; sleep 60 >/dev/null 2>&1 & echo \"$COPILOT_PROVIDER_BASE_URL ready\"; "
      "wait";

  void SetUp() override {
    std::filesystem::create_directory(folder.path() / "bin");
    folder.write("sluice.yaml", fmt::format(R"(
listen: 127.0.0.1:0
data_dir: data
providers: {{p: {{base_url: "{}", api_key: "${{RELAY_SECRET}}", headers: {{X-Team: "${{TEAM}}"}}}}}}
models: {{m: {{provider: p, price: {{input: 1000, output: 2000}}}}, free: {{provider: p}}}}
)",
                                            a.url()));
    a.always(answers("Hello", 100, 50));
    install("copilot", waiting_agent);
  }

  void install(const std::string& program, std::string_view script) const {
    const std::string file = folder.write("bin/" + program, fmt::format("#!/bin/sh\n{}\n", script));
    std::filesystem::permissions(file, std::filesystem::perms::owner_all);
  }

  Strings variables(Strings more = {}) const {
    more.insert(more.end(), {fmt::format("PATH={}/bin:/usr/bin:/bin", folder.path().string()),
                             fmt::format("RELAY_SECRET={}", key_of_a), "TEAM=the-platform-team"});
    return more;
  }

  Finished run(Strings arguments, Strings more = {}) const {
    arguments.insert(arguments.begin(), "run");
    Finished finished = run_sluice(arguments, folder.path(), variables(std::move(more)));
    if (!daemon && finished.status != 2) wait_for_the_daemon_to_end();
    return finished;
  }

  std::unique_ptr<Process> begin_run() const {
    auto process = std::make_unique<Process>(Strings{"run", "copilot"}, folder.path(), variables());
    EXPECT_TRUE(process->prints("ready")) << process->log();
    return process;
  }

  int call_as(Process& agent, std::string_view model = "m") {
    const std::string url = agent.out().substr(0, agent.out().find(' '));
    port = agent.port();
    return post(plain_request(model), {}, url.substr(url.find("/run/")) + "/chat/completions").status;
  }

  // Only a daemon that has ended gives up its lock on the data.
  void wait_for_the_daemon_to_end() const {
    const int lock = ::open((folder.path() / "data/daemon.lock").c_str(), O_RDONLY | O_CLOEXEC);
    if (lock < 0) return;
    EXPECT_EQ(::flock(lock, LOCK_EX), 0);
    ::close(lock);
  }
};

TEST_F(RunCommand, RunsShareADaemonThatEndsWithTheLastAndEachIsToldItsOwnCost) {
  const auto first = begin_run();
  const auto second = begin_run();
  EXPECT_TRUE(first->logs("started the gateway"));
  EXPECT_EQ(first->port(), second->port());
  EXPECT_EQ(call_as(*first), 200);
  EXPECT_EQ(call_as(*second), 200);

  first->signal(SIGTERM);
  EXPECT_EQ(first->wait(), 7);
  EXPECT_TRUE(has(first->log(), "this run cost $0.20 in 1 request, and Sluice saved $0.00\n"));

  EXPECT_EQ(call_as(*second), 200);
  EXPECT_EQ(call_as(*second, "free"), 200);
  EXPECT_EQ(call_as(*second, "unknown"), 404);
  second->signal(SIGTERM);
  EXPECT_EQ(second->wait(), 7);
  EXPECT_TRUE(has(second->log(), "this run cost $0.40 in 4 requests"));
  EXPECT_TRUE(has(second->log(), "1 failed; 1 had no price"));
  EXPECT_FALSE(has(second->log(), "started the gateway"));

  wait_for_the_daemon_to_end();
  EXPECT_EQ(sluice({"health"}).status, 1);
  EXPECT_EQ(report()["total"]["cost_usd"].number(), 0.6);
}

TEST_F(RunCommand, TheDaemonIsOutsideTheAgentsProcessGroupAndEndsAfterARunIsKilled) {
  install(
      "copilot",
      "echo \"$COPILOT_PROVIDER_BASE_URL ready\"; exec >&- 2>&-; while kill -0 $PPID; do sleep 0.1; done");
  const auto agent = begin_run();
  const auto daemon_id =
      static_cast<pid_t>(std::stoi(read_file(fmt::format("/proc/{0}/task/{0}/children", agent->id()))));
  EXPECT_EQ(::getsid(daemon_id), daemon_id);
  agent->signal(SIGKILL);
  EXPECT_EQ(agent->wait(), 128 + SIGKILL);
  wait_for_the_daemon_to_end();
  EXPECT_EQ(sluice({"health"}).status, 1);
}

TEST_F(RunCommand, ADaemonThatWasAlreadyRunningStays) {
  start();
  install("copilot", "echo $COPILOT_MODEL $COPILOT_PROVIDER_BASE_URL");
  const Finished finished = run({"--model", "b", "copilot"});
  EXPECT_TRUE(finished.out.starts_with(fmt::format("b http://127.0.0.1:{}/run/", port))) << finished.log;
  EXPECT_TRUE(has(finished.log, "no request of this run reached Sluice"));
  EXPECT_EQ(get("/readyz").status, 200);

  const Finished capped = run({"--daily-usd", "5", "copilot"});
  EXPECT_EQ(capped.status, 2);
  EXPECT_EQ(capped.out, "");
  EXPECT_TRUE(has(capped.log, "was not started with that amount"));
}

TEST_F(RunCommand, ACapHoldsTheDaemonThatItStarts) {
  Process agent({"run", "--daily-usd", "0.01", "copilot"}, folder.path(), variables());
  ASSERT_TRUE(agent.prints("ready"));
  EXPECT_EQ(call_as(agent), 402);
  agent.signal(SIGTERM);
  agent.wait();
  wait_for_the_daemon_to_end();
}

TEST_F(RunCommand, AllAfterTheClientIsTheAgentsAndSoAreTheOutputAndTheStatus) {
  install("copilot", R"(printf '%s|' "$@"; exit 3)");
  const Finished finished =
      run({"--model=m", "copilot", "--model", "x", "--help", "--", "", "a b", "--config"});
  EXPECT_EQ(finished.out, "--model|x|--help|--||a b|--config|");
  EXPECT_EQ(finished.status, 3);

  install("copilot", "kill -INT $$");
  EXPECT_EQ(run({"copilot"}).status, 128 + SIGINT);
}

TEST_F(RunCommand, ProvidersKeysStayOutOfTheAgentsEnvironment) {
  install("copilot", "env");
  folder.write("sluice.yaml",
               read_file(folder.path() / "sluice.yaml") +
                   "keys: [{name: boss, key: '${BOSS}'}, {name: own, key: '${SLUICE_API_KEY}'}]");
  const Finished finished =
      run({"copilot"}, {"GROQ_API_KEY=gsk-of-no-provider", fmt::format("COPY={}", key_of_a),
                        "BOSS=sk-caller-0123456789-boss", "SLUICE_API_KEY=sk-caller-0123456789-own",
                        "GITHUB_TOKEN=for-the-agent", "https_proxy=http://127.0.0.1:9"});
  EXPECT_TRUE(
      has(finished.log, "kept out of the agent's environment: BOSS, COPY, GROQ_API_KEY, RELAY_SECRET\n"));
  for (const std::string_view secret : {key_of_a, std::string_view("gsk-of-no-provider")})
    EXPECT_FALSE(has(finished.out + finished.log, secret));
  for (const std::string_view kept :
       {"GITHUB_TOKEN=for-the-agent", "TEAM=the-platform-team", "NO_PROXY=127.0.0.1"})
    EXPECT_TRUE(has(finished.out, kept));
}

TEST_F(RunCommand, ASubscriptionThatGivesWayIsNamedAndTheSettingsAreGoneAfterwards) {
  install("claude", R"(echo "$2"; cat "$2")");
  EXPECT_FALSE(has(run({"claude-code"}).log, "subscription"));

  std::filesystem::create_directory(folder.path() / ".claude");
  folder.write(".claude/.credentials.json", R"({"claudeAiOauth":{}})");
  const Finished finished = run({"claude"});
  EXPECT_TRUE(has(finished.log, "warning: Claude Code is signed in to a subscription"));
  const std::size_t line_end = finished.out.find('\n');
  EXPECT_EQ(Parsed(finished.out.substr(line_end))["env"]["ANTHROPIC_MODEL"].text(), "m");
  EXPECT_FALSE(std::filesystem::exists(finished.out.substr(0, line_end)));
}

TEST_F(RunCommand, AGatewayElsewhereNeedsItsKeyAndOffersOnlyThatKeysModels) {
  start({.top = "keys: [{name: k, key: sk-caller-0123456789-run, models: [b]}]"});
  install("copilot", "echo $COPILOT_MODEL $COPILOT_PROVIDER_API_KEY");
  const std::string url = fmt::format("--url=http://127.0.0.1:{}/v1", port);
  const std::string key = "SLUICE_API_KEY=sk-caller-0123456789-run";
  EXPECT_TRUE(has(run({url, "copilot"}).log, "needs a key; put yours in SLUICE_API_KEY"));
  EXPECT_TRUE(has(run({url, "copilot"}, {"SLUICE_API_KEY=wrong"}).log, "SLUICE_API_KEY was refused"));
  EXPECT_TRUE(
      has(run({url, "--model", "a", "copilot"}, {key}).log, R"(unknown model "a"; the closest are: b)"));
  EXPECT_EQ(run({url, "copilot"}, {key}).out, "b sk-caller-0123456789-run\n");
}

TEST_F(RunCommand, ARepositorysOwnConfigIsUsedOnlyIfItIsNamed) {
  install("copilot", "echo started");
  std::filesystem::create_directory(folder.path() / ".git");
  for (const std::string_view git : {"echo sluice.yaml", "exit 128"}) {
    install("git", git);
    const Finished refused = run({"copilot"});
    EXPECT_EQ(refused.status, 2);
    EXPECT_TRUE(has(refused.log, "name it with `--config sluice.yaml`"));
  }
  EXPECT_EQ(run({"--config", "sluice.yaml", "copilot"}).out, "started\n");
  install("git", "exit 0");
  EXPECT_EQ(run({"copilot"}).out, "started\n");
}

TEST_F(RunCommand, AGatewayWithAnotherConfigIsNotUsedInSilence) {
  start();
  const std::string providers = "providers: {p: {base_url: 'http://127.0.0.1:9', unlisted: x}}\n";
  folder.write("same-data.yaml", providers + "data_dir: data");
  folder.write("same-port.yaml", providers + fmt::format("data_dir: other\nlisten: 127.0.0.1:{}", port));
  for (const char* file : {"same-data.yaml", "same-port.yaml"}) {
    const Finished refused = run({"--config", file, "copilot"});
    EXPECT_EQ(refused.status, 2);
    EXPECT_TRUE(has(refused.log, fmt::format("`--url http://127.0.0.1:{}`", port)));
  }
}

TEST_F(RunCommand, AnAgentThatIsStoppedOrAsksForARestartGoesOn) {
  install("gemini", R"sh(test -e again && exit 5; touch again
    (until grep -q '^State:.T' /proc/$$/status; do :; done; kill -CONT $$) & kill -STOP $$; exit 199)sh");
  EXPECT_EQ(run({"gemini-cli"}).status, 5);
}

TEST_F(RunCommand, EachMistakeNamesItsFix) {
  const Finished missing = run({"gemini-cli"}, {"PATH=" + (folder.path() / "bin").string()});
  EXPECT_EQ(missing.status, 127);
  EXPECT_TRUE(has(missing.log, "npm install -g @google/gemini-cli"));
  EXPECT_TRUE(has(run({"codx"}).log, "the closest is codex"));
  EXPECT_TRUE(has(run({"zed"}).log, "sluice connect zed"));
  EXPECT_TRUE(has(run({}).log, "name an agent: cline"));

  const Finished no_key =
      run_sluice({"run", "copilot"}, folder.path(), {"PATH=" + (folder.path() / "bin").string()});
  EXPECT_EQ(no_key.status, 1);
  EXPECT_TRUE(has(no_key.log, "the gateway did not start"));
  EXPECT_TRUE(has(no_key.log, "RELAY_SECRET"));
}

TEST(CommandLine, AnUnknownCommandIsNamedWithTheClosestOne) {
  const TempFolder folder;
  const std::vector<std::pair<Strings, std::string_view>> cases{
      {{"reprot"}, R"(sluice: unknown command "reprot"; the closest is "report")"},
      {{"--config", "a.yaml", "serv", "--listen", "1"}, R"(the closest is "serve")"},
      {{"keys", "craete", "ci"}, R"(sluice keys: unknown command "craete"; the closest is "create")"},
      {{"conversations", "shw", "1"}, R"(the closest is "show")"}};
  for (const auto& [arguments, message] : cases) {
    const Finished finished = run_sluice(arguments, folder.path());
    EXPECT_EQ(finished.status, 2);
    EXPECT_TRUE(has(finished.log, message));
  }
  EXPECT_EQ(run_sluice({"help", "keys"}, folder.path()).out,
            run_sluice({"keys", "--help"}, folder.path()).out);
}

}  // namespace
}  // namespace sluice::test
