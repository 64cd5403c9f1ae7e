#include <fmt/format.h>

#include "sluice/mcp/backoff.hpp"
#include "sluice/mcp/client_message.hpp"
#include "sluice/mcp/line_reader.hpp"
#include "sluice/mcp/message.hpp"
#include "support/basics.hpp"

namespace sluice::test {
namespace {

using Kind = mcp::LineReader::Event::Kind;

std::string events_in(std::initializer_list<std::string_view> reads) {
  mcp::LineReader reader(12);
  std::string seen;
  for (std::string_view bytes : reads) {
    while (const auto event = reader.next(bytes)) {
      if (event->kind == Kind::line) seen += fmt::format("[{}]", event->line.view());
      if (event->kind == Kind::too_long_ended) seen += fmt::format("(too long: {})", event->id.value_or(-1));
    }
  }
  return seen;
}

TEST(McpLines, AnyCutGivesTheSameLinesAndTheIdOfALongOne) {
  const std::string_view output =
      "one\n\n"
      R"({"result":{"id":1,"s":"\\\",\"id\":2}"}, "id" : 34,"x":[{"id":5}]})"
      "\ntwelve bytes\nthirteen byte\nhalf";
  for (std::size_t cut = 0; cut <= output.size(); ++cut) {
    EXPECT_EQ(events_in({output.substr(0, cut), output.substr(cut)}),
              "[one][](too long: 34)[twelve bytes](too long: -1)");
  }
}

TEST(McpBackoff, ItDoublesUpToItsBoundAndStartsOver) {
  mcp::Backoff backoff;
  const TimePoint now = TimePoint() + 1h;
  std::vector<std::int64_t> waits;
  for (int i = 0; i < 10; ++i) {
    backoff.failed(now);
    waits.push_back(to_milliseconds(backoff.due() - now));
  }
  EXPECT_EQ(waits, (std::vector<std::int64_t>{0, 250, 500, 1000, 2000, 4000, 8000, 16000, 30000, 30000}));
  backoff.reset();
  backoff.failed(now);
  EXPECT_EQ(backoff.due(), now);
}

TEST(McpProtocol, AHeaderValueIsEncodedOnlyWhereItMustBe) {
  EXPECT_EQ(mcp::header_value("us west"), "us west");
  EXPECT_EQ(mcp::header_value(" padded "), "=?base64?IHBhZGRlZCA=?=");
  EXPECT_EQ(mcp::header_value("=?base64?literal?="), "=?base64?PT9iYXNlNjQ/bGl0ZXJhbD89?=");
}

// "STATUS CODE"
std::string verdict(std::string_view body, std::string_view revision = "", std::string_view method = "") {
  Headers headers;
  headers.add("MCP-Protocol-Version", revision);
  headers.add("Mcp-Method", method);
  const auto message = mcp::ClientMessage::read(Buffer(body), headers);
  if (message) return "taken";
  return fmt::format("{} {}", message.error().status, Parsed(message.error().body)["error"]["code"].raw());
}

std::string request(std::string_view method, std::string_view members = "") {
  return fmt::format(R"({{"jsonrpc":"2.0","id":1,"method":"{}","params":{{{}}}}})", method, members);
}

std::string meta(std::string_view revision) {
  return fmt::format(R"("_meta":{{"{}":"{}","{}":{{}}}})", mcp::revision_key, revision,
                     mcp::capabilities_key);
}

TEST(McpServing, BadMessagesGetTheProtocolsOwnCodes) {
  EXPECT_EQ(verdict(""), "400 -32700");
  EXPECT_EQ(verdict('[' + request("ping") + ']'), "400 -32600");
  EXPECT_EQ(verdict(R"({"jsonrpc":"2.0","id":null,"method":"ping"})"), "400 -32600");
  EXPECT_EQ(verdict(R"({"jsonrpc":"2.0","id":1,"result":{}})"), "taken");
  EXPECT_EQ(verdict(request("prompts/list")), "200 -32601");
  EXPECT_EQ(verdict(request("tools/call")), "200 -32602");
  EXPECT_EQ(verdict(request("tools/list", R"("cursor":"x")")), "200 -32602");
  EXPECT_EQ(verdict(request("ping"), "1999-01-01"), "400 -32022");
}

TEST(McpServing, AModernRequestMustAgreeWithItsHeaders) {
  const std::string_view modern = mcp::modern_revision;
  EXPECT_EQ(verdict(request("tools/list", meta(modern)), modern, "tools/list"), "taken");
  EXPECT_EQ(verdict(request("tools/list"), modern, "tools/list"), "400 -32602");
  EXPECT_EQ(verdict(request("tools/list", meta(modern)), "2025-11-25", "tools/list"), "400 -32020");
  EXPECT_EQ(verdict(request("tools/list", meta(modern)), modern, "tools/call"), "400 -32020");
  EXPECT_EQ(verdict(request("tools/list", meta("2099-01-01")), "2099-01-01", "tools/list"), "400 -32022");
  EXPECT_EQ(verdict(request("ping", meta(modern)), modern, "ping"), "404 -32601");
}

}  // namespace
}  // namespace sluice::test
