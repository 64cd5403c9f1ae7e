#pragma once

#include <fmt/format.h>

#include "agent_conversation.hpp"
#include "support/gateway_test.hpp"

namespace sluice::test {

inline constexpr std::string_view refresh_line = R"("task":"keep-warm")";

inline constexpr std::string_view stage_routes = R"(
routes:
  - {name: stuck, match: {model: auto, stage: stuck}, chain: [strong]}
  - {name: editing, match: {model: auto, stage: editing}, chain: [cheap, strong]}
  - {name: exploring, match: {model: auto}, chain: [strong]}
)";

// The daemon in front of `sluice mock`, whose cache lasts three seconds.
class SavingsTest : public GatewayTest {
 protected:
  // `rules` go before the one that answers everything.
  void start_mock(const std::string& rules = "") {
    mock.emplace(Strings{"mock", "--listen", "127.0.0.1:0", "--script",
                         folder.write("mock.yaml",
                                      rules + "\n- {output_tokens: 300, cache_lifetime: " + lifetime + "}")},
                 folder.path());
  }

  // Daemons with different keys have different caches.
  std::string config(std::string_view more, std::string_view key = "sk-first-0123456789") {
    if (!mock) start_mock();
    return fmt::format(R"(
providers:
  mock: {{dialect: anthropic, base_url: "http://127.0.0.1:{0}", api_key: {1}, quirks: {{cache_lifetime: {2}}}}}
  relay: {{base_url: "http://127.0.0.1:{0}", api_key: {1}}}
models:
  unmarked: {{provider: relay, upstream_model: claude-haiku-4-5, price: {{input: 2, cached_input: 0.2, cache_write: 2.5, output: 10}}}}
  strong: {{provider: mock, price: {{input: 4, cached_input: 0.4, cache_write: 5, cache_write_1h: 8, output: 20}}}}
  near: {{provider: mock, price: {{input: 3.6, cached_input: 0.36, cache_write: 4.5, output: 18}}}}
  half: {{provider: mock, price: {{input: 2, cached_input: 0.2, cache_write: 2.5, output: 10}}}}
  cheap: {{provider: mock, price: {{input: 0.4, cached_input: 0.04, cache_write: 0.5, output: 2}}}}
  unpriced: {{provider: mock}}
{3}
)",
                       mock ? mock->port() : 0, key, lifetime, more);
  }

  Parsed send(const AgentConversation& conversation) {
    const Message response = conversation.send_to(port);
    EXPECT_EQ(response.status, 200) << response.body;
    return log_of(response);
  }

  std::int64_t refreshes_of(std::string_view agent) {
    return static_cast<std::int64_t>(
        occurrences(daemon->log(), fmt::format(R"({},"agent":"{}")", refresh_line, agent)));
  }

  testing::AssertionResult is_refreshed(std::string_view agent, std::size_t times = 1) {
    return daemon->logs(fmt::format(R"({},"agent":"{}")", refresh_line, agent), times);
  }

  double total(std::string_view field) const { return report()["total"][field].number().value_or(-1); }

  std::string lifetime = "3s";
  std::optional<Process> mock;
};

}  // namespace sluice::test
