#include <fmt/format.h>

#include "support/gateway_test.hpp"

namespace sluice::test {
namespace {

// A request of 2,000 tokens that either dialect takes.
std::string marked(std::string_view model, std::string_view ttl = "5m", std::string_view more = "") {
  return fmt::format(
      R"({{"model":"{}","max_tokens":50,"messages":[{{"role":"user","content":[{{"type":"text",)"
      R"("text":"{}","cache_control":{{"type":"ephemeral","ttl":"{}"}}}}]}}]{}}})",
      model, std::string(8000, 'x'), ttl, more);
}

class MockCache : public GatewayTest {
 protected:
  Message call(std::string_view path, const std::string& body, const std::string& key = "x-api-key: one") {
    return Client(mock.port()).send("POST", path, body, {key, "anthropic-version: 2023-06-01"}).finish();
  }

  std::string bill(const std::string& body, const std::string& key = "x-api-key: one") {
    const Parsed answer = call("/v1/messages", body, key).json();
    const wire::Json usage = answer["usage"];
    return fmt::format("read {}, wrote {}, fresh {}", usage["cache_read_input_tokens"].raw(),
                       usage["cache_creation_input_tokens"].raw(), usage["input_tokens"].raw());
  }

  const std::string script = folder.write("script.yaml", R"(
- {model: brief, cache_lifetime: 0s}
- {model: picky, cache_minimum: 4096}
- {model: plain, cache: false}
- {model: fixed, input_tokens: 7}
- {model: flaky, times: 1, status: 529}
- {output_tokens: 0}
)");
  Process mock{{"mock", "--listen", "127.0.0.1:0", "--script", script}, folder.path()};
};

TEST_F(MockCache, BillsAMessagesRequestByItsKey) {
  EXPECT_EQ(bill(marked("m")), "read 0, wrote 2000, fresh 0");
  EXPECT_EQ(bill(marked("m")), "read 2000, wrote 0, fresh 0");
  EXPECT_EQ(bill(marked("m"), "Authorization: Bearer one"), "read 2000, wrote 0, fresh 0");
  EXPECT_EQ(bill(marked("m"), "x-api-key: two"), "read 0, wrote 2000, fresh 0");
}

TEST_F(MockCache, BillsAChatRequestAsARelayDoes) {
  const Parsed first = call(chat_path, marked("m")).json();
  EXPECT_EQ(first["usage"]["prompt_tokens"].integer(), 2000);
  EXPECT_EQ(first["usage"]["prompt_tokens_details"]["cache_write_tokens"].integer(), 2000);
  const std::string streamed = marked("m", "5m", R"(,"stream":true,"stream_options":{"include_usage":true})");
  EXPECT_TRUE(has(call(chat_path, streamed).body, R"("cached_tokens":2000)"));
  EXPECT_EQ(call(chat_path, marked("m", "2h")).status, 400);
}

TEST_F(MockCache, FollowsItsScript) {
  for (int turn = 0; turn < 2; ++turn) {
    EXPECT_EQ(bill(marked("brief")), "read 0, wrote 2000, fresh 0");
    EXPECT_EQ(bill(marked("picky")), "read 0, wrote 0, fresh 2000");
    EXPECT_EQ(bill(marked("plain")), "read 0, wrote 0, fresh 2000");
    EXPECT_EQ(bill(marked("fixed")), "read 0, wrote 0, fresh 7");
  }
  EXPECT_EQ(call("/v1/messages", marked("flaky")).status, 529);
  EXPECT_EQ(bill(marked("flaky")), "read 0, wrote 2000, fresh 0");
}

TEST_F(MockCache, TheGatewayChargesAnHoursWriteAtItsOwnRate) {
  start_with(fmt::format(R"(
providers: {{p: {{dialect: anthropic, base_url: "http://127.0.0.1:{}"}}}}
models: {{m: {{provider: p, price: {{input: 10, cached_input: 1, cache_write: 12.5, cache_write_1h: 20, output: 0}}}}}}
)",
                         mock.port()));
  EXPECT_EQ(post(marked("m", "1h", R"(,"stream":true)"), {}, "/v1/messages").status, 200);
  EXPECT_EQ(post(marked("m", "1h"), {}, "/v1/messages").status, 200);
  EXPECT_EQ(report()["total"]["cost_usd"].raw(), "0.042");
}

}  // namespace
}  // namespace sluice::test
