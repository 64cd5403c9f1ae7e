#include "support/gateway_test.hpp"

#include <fmt/format.h>

#include <csignal>

#include "support/budget_audit.hpp"

namespace sluice::test {
namespace {

std::string usual_config(const Extra& extra) {
  const auto with = [](const std::string& given, std::string_view key, std::string_view value) {
    return contains(given, key) ? given : fmt::format("{}: {}, {}", key, value, given);
  };
  // A budget that nothing reaches, so that TearDown can see a reservation that leaked.
  const std::string_view users =
      contains(extra.top, "users:") ? "" : R"(users: {"*": {limits: {daily_tokens: 1000000000000}}})";
  return fmt::format(
      "providers:\n  pa: {{{}}}\n  pb: {{{}}}\nmodels:\n  a: {{provider: pa, {}}}\n  b: "
      "{{provider: pb, {}}}\n"
      "defaults: {{{}}}\n{}\n{}\n",
      with(with(extra.provider_a, "api_key", "\"${KEY_A}\""), "base_url", "\"$A\""),
      with(extra.provider_b, "base_url", "\"$B\""), with(extra.a, "fallback", "[b]"), extra.b, extra.defaults,
      users, extra.top);
}

}  // namespace

void GatewayTest::start(const Extra& extra) {
  start_with(usual_config(extra), {"KEY_A=" + std::string(key_of_a)});
}

void GatewayTest::start_with(std::string yaml, const Strings& variables) {
  write_config(std::move(yaml));
  variables_ = variables;
  launch();
}

void GatewayTest::write_config(std::string yaml) const {
  replace_all(yaml, "$A", a.url());
  replace_all(yaml, "$B", b.url());
  std::filesystem::rename(folder.write("next.yaml", "threads: 4\ndata_dir: data\n" + yaml),
                          folder.path() / "sluice.yaml");
}

testing::AssertionResult GatewayTest::reload() {
  // Both outcomes are logged with this word, and no other line has it.
  constexpr std::string_view outcome = "reload";
  const std::string before = daemon->log();
  daemon->signal(SIGHUP);
  EXPECT_TRUE(daemon->logs(outcome, occurrences(before, outcome) + 1));
  const testing::AssertionResult reloaded = has(daemon->log().substr(before.size()), "config reloaded");
  if (reloaded) config_in_force_ = read_file(folder.path() / "sluice.yaml");
  return reloaded;
}

testing::AssertionResult GatewayTest::reload(const Extra& extra) {
  return reload_with(usual_config(extra));
}

testing::AssertionResult GatewayTest::reload_with(std::string yaml) {
  write_config(std::move(yaml));
  return reload();
}

void GatewayTest::launch() {
  config_in_force_ = read_file(folder.path() / "sluice.yaml");
  daemon.emplace(Strings{"serve", "--listen", host + ":0"}, folder.path(), variables_);
  port = daemon->port();
}

void GatewayTest::restart(int signal) {
  daemon->signal(signal);
  EXPECT_EQ(daemon->wait(), signal == SIGKILL ? 128 + SIGKILL : 0) << daemon->log();
  launch();
}

void GatewayTest::TearDown() {
  if (!daemon) return;
  EXPECT_TRUE(a.wait_until_quiet() && b.wait_until_quiet()) << "a provider call was left open";
  if (!daemon->was_awaited()) {
    // The audit reads the config, and the test may have left one that the daemon refused.
    if (!config_in_force_.empty()) folder.write("sluice.yaml", config_in_force_);
    const auto audit = ledger_differs_by_design ? nothing_is_reserved : budgets_match_ledger;
    // A hang-up at the test's very end may still be on its way to the daemon.
    const TimePoint deadline = Clock::now() + 2s;
    testing::AssertionResult audited = audit(folder.path());
    while (!audited && Clock::now() < deadline) audited = audit(folder.path());
    EXPECT_TRUE(audited);
    daemon->signal(SIGTERM);
    EXPECT_EQ(daemon->wait(), 0) << daemon->log();
  }
  const std::string output = daemon->out() + daemon->log();
  EXPECT_FALSE(has(output, key_of_a));
  EXPECT_FALSE(has(output, prompt_text));
  EXPECT_EQ(contains(output, "failed inside Sluice"), expects_exceptions) << output;
}

std::unique_ptr<Client> GatewayTest::open(std::string_view body, const HeaderLines& headers,
                                          std::string_view path) const {
  auto client = std::make_unique<Client>(port);
  client->send("POST", path, body, headers);
  return client;
}

Message GatewayTest::post(std::string_view body, const HeaderLines& headers, std::string_view path) const {
  return open(body, headers, path)->finish();
}

Message GatewayTest::get(std::string_view path, const HeaderLines& headers) const {
  return Client(port).send("GET", path, "", headers).finish();
}

Parsed GatewayTest::report(Strings arguments) const {
  arguments.insert(arguments.begin(), {"report", "--format", "json"});
  const Finished finished = sluice(arguments);
  EXPECT_EQ(finished.status, 0) << finished.log;
  return Parsed(finished.out);
}

Parsed GatewayTest::log_of(const Message& response) {
  const std::string id = response.header("x-request-id");
  EXPECT_TRUE(daemon->logs(id));
  const std::string log = daemon->log();
  for (const auto line : split_list(log, '\n')) {
    if (contains(line, id)) return Parsed(line);
  }
  return Parsed("");
}

}  // namespace sluice::test
