#include "support/dialect_test.hpp"

#include <fmt/format.h>

namespace sluice::test {

void DialectTest::start_dialects(const std::string& first_url, const std::string& second_url,
                                 std::string_view top) {
  // Names whose built-in quirks make each provider insist on its reasoning state.
  constexpr std::array upstream{"deepseek-flash", "claude-haiku-4-5", "gpt-6.2-sol", "gemini-3.8-flash"};
  std::string providers;
  std::string models;
  for (std::size_t i = 0; i < dialect_names.size(); ++i) {
    for (const std::string_view suffix : {"", "-2"}) {
      const std::string name = std::string(dialect_names.at(i)).append(suffix);
      providers += fmt::format("  {}: {{dialect: {}, base_url: '{}', api_key: {}}}\n", name,
                               dialect_names.at(i), suffix.empty() ? first_url : second_url, key_of_a);
      models += fmt::format("  {0}: {{provider: {0}, upstream_model: {1}}}\n", name, upstream.at(i));
    }
  }
  start_with(fmt::format("providers:\n{}models:\n{}defaults: {{retries: 0, max_wait: 0}}\n{}", providers,
                         models, top));
}

Message DialectTest::ask(Dialect client, const nlohmann::json& request, const HeaderLines& headers) const {
  const Post sent = post_of(client, request);
  return post(sent.body, headers, sent.path);
}

Seen DialectTest::see(Dialect client, const nlohmann::json& request, const HeaderLines& headers) const {
  const Message response = ask(client, request, headers);
  EXPECT_EQ(response.status, 200) << response.body;
  return read_answer(client, response.body);
}

nlohmann::json DialectTest::last_body(Provider& provider) {
  return nlohmann::json::parse(provider.requests().back().body);
}

}  // namespace sluice::test
