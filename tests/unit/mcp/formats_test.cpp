#include "sluice/mcp/formats.hpp"

#include "support/basics.hpp"

namespace sluice::test {
namespace {

using mcp::Format;
using mcp::Tool;

Tool tool_from(std::string_view definition) {
  return *Tool::read("s", Parsed(definition).root());
}

std::string written(const Tool& tool, Format format) {
  const std::array tools{&tool};
  return mcp::write_tools(tools, format);
}

TEST(McpFormats, EachDialectGetsItsOwnShape) {
  const Tool tool = tool_from(R"({"name":"t","description":"D","inputSchema":{},"annotations":{"a":1}})");
  const std::string head = R"("name":"s__t","description":"D",)";
  const std::string schema = R"({"type":"object","properties":{}})";
  EXPECT_EQ(written(tool, Format::openai),
            R"([{"type":"function","function":{)" + head + R"("parameters":)" + schema + "}}]");
  EXPECT_EQ(written(tool, Format::responses),
            R"([{"type":"function",)" + head + R"("parameters":)" + schema + R"(,"strict":false}])");
  EXPECT_EQ(written(tool, Format::anthropic), "[{" + head + R"("input_schema":)" + schema + "}]");
  EXPECT_EQ(written(tool, Format::gemini),
            R"([{"functionDeclarations":[{)" + head + R"("parametersJsonSchema":)" + schema + "}]}]");
  EXPECT_EQ(written(tool, Format::mcp),
            R"([{"name":"s__t","inputSchema":)" + schema + R"(,"description":"D","annotations":{"a":1}}])");
  EXPECT_EQ(mcp::write_tools({}, Format::gemini), "[]");
}

TEST(McpFormats, AlternativesAtTheRootAreLaidSideBySide) {
  const Tool tool = tool_from(
      R"({"name":"t","inputSchema":{"anyOf":[{"properties":{"a":{}}},{"properties":{"a":1,"b":{}}}]}})");
  EXPECT_EQ(tool.plain_schema, R"({"properties":{"a":{"anyOf":[{},1]},"b":{}},"type":"object"})");
  EXPECT_TRUE(has(written(tool, Format::gemini), R"({"anyOf":[{"properties")"));
}

TEST(McpFormats, AlternativesAreFollowedThroughReferencesAndKeepWhatAllRequire) {
  const std::string definitions =
      R"("$defs":{"A":{"properties":{"x":{}},"required":["x"]},"B":{"properties":{"y":{}},"required":["y"],"$ref":"#/$defs/B"}})";
  const Tool tool = tool_from(R"({"name":"t","inputSchema":{)" + definitions +
                              R"(,"allOf":[{"$ref":"#/$defs/A"}],"oneOf":[{"$ref":"#/$defs/B"}]}})");
  EXPECT_EQ(tool.plain_schema,
            '{' + definitions + R"(,"properties":{"x":{},"y":{}},"type":"object","required":["x"]})");
}

TEST(McpFormats, MarkedArgumentsBecomeHeaders) {
  const Tool tool = tool_from(R"({"name":"né","inputSchema":{"type":"object","properties":{
      "x-mcp-header":{"type":"string"}, "on":{"x-mcp-header":"On"}, "absent":{"x-mcp-header":"Absent"},
      "in":{"properties":{"n":{"type":"integer","x-mcp-header":"N"}}}}}})");
  EXPECT_EQ(tool.routing_headers(R"({"on":true,"absent":null,"in":{"n":42.0}})").lines(),
            "Mcp-Name: =?base64?bsOp?=\r\nMcp-Param-On: true\r\nMcp-Param-N: 42\r\n");
  EXPECT_EQ(occurrences(tool.definition, "x-mcp-header"), 1U);
  EXPECT_TRUE(Parsed(tool.definition).root().is_object());
}

TEST(McpFormats, DataInASchemaIsNoMark) {
  const std::string schema = R"({"type":"object","properties":{"headers":{"default":{"x-mcp-header":"A"}}}})";
  EXPECT_EQ(tool_from(R"({"name":"t","inputSchema":)" + schema + '}').schema, schema);
}

TEST(McpFormats, AToolThatCannotBeOfferedSaysWhy) {
  for (const char* definition :
       {R"({"description":"x"})", R"({"name":"a\nb"})",
        R"({"name":"t","inputSchema":{"properties":{"a":{"x-mcp-header":"A\r\nB"}}}})",
        R"({"name":"t","inputSchema":{"properties":{"a":{"x-mcp-header":true}}}})",
        R"({"name":"t","inputSchema":{"properties":{"a":{"type":"number","x-mcp-header":"A"}}}})",
        R"({"name":"t","inputSchema":{"properties":{"a":{"items":{"x-mcp-header":"A"}}}}})",
        R"({"name":"t","inputSchema":{"oneOf":[{"properties":{"a":{"x-mcp-header":"A"}}}]}})",
        R"({"name":"t","inputSchema":{"properties":{"a":{"x-mcp-header":"A"},"b":{"x-mcp-header":"a"}}}})"}) {
    EXPECT_FALSE(Tool::read("s", Parsed(definition).root())) << definition;
  }
}

TEST(McpFormats, NamesFitEveryDialectAndStayApart) {
  EXPECT_EQ(mcp::portable_name({"files", "read-it_2"}), "files__read-it_2");
  EXPECT_NE(mcp::portable_name({"s", "a.b"}), mcp::portable_name({"s", "a/b"}));
  const std::string long_name(127, 'n');
  EXPECT_EQ(mcp::portable_name({"s", long_name + 'a'}).size(), 64U);
  EXPECT_NE(mcp::portable_name({"s", long_name + 'a'}), mcp::portable_name({"s", long_name + 'b'}));
  EXPECT_EQ(mcp::ToolName::split("s___a__b").tool, "_a__b");
}

TEST(McpFormats, AnAllowListReachesOnlyTheServersItCouldFit) {
  const auto reaches = [](const std::string& pattern) {
    return mcp::may_reach(std::array{pattern}, "files");
  };
  for (const char* pattern : {"*", "files__read", "FILES__*", "f*", "*__read", "files_?read"})
    EXPECT_TRUE(reaches(pattern)) << pattern;
  for (const char* pattern : {"files", "file__*", "files2__*", "git__*"})
    EXPECT_FALSE(reaches(pattern)) << pattern;
}

TEST(McpFormats, ArgumentsAreAlwaysOneValidObject) {
  const auto arguments = [](const std::string& json) {
    const auto call = mcp::read_invocation(Buffer(R"({"name":"s__t","arguments":)" + json + '}'));
    return call ? call->arguments : "refused";
  };
  EXPECT_EQ(arguments("null"), "{}");
  EXPECT_EQ(arguments(R"("")"), "{}");
  EXPECT_EQ(arguments("{\"a\":\n\"\\\\x\\ud83d\"}"), R"({"a": "\\x\ufffd"})");
  for (const char* bad : {"7", "[]", R"("{\"a\":")", R"("{}\n{}")", R"({"a":"\x"})", R"({"a":"\u12"})"})
    EXPECT_EQ(arguments(bad), "refused") << bad;
}

}  // namespace
}  // namespace sluice::test
