#include "sluice/mcp/formats.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sluice/core/text.hpp"
#include "sluice/mcp/protocol.hpp"

namespace sluice::mcp {
namespace {

using wire::Json;

// In the order of Format.
constexpr std::array<std::string_view, 5> format_names{"openai", "anthropic", "responses", "gemini", "mcp"};

Failure invalid(std::string message) {
  return {.message = std::move(message), .final = true};
}

std::string write_tool(const Tool& tool, Format format) {
  const std::string head = fmt::format(R"("name":"{}","description":{})", tool.listed_name, tool.description);
  switch (format) {
    case Format::openai:
      return fmt::format(R"({{"type":"function","function":{{{},"parameters":{}}}}})", head,
                         tool.plain_schema);
    case Format::anthropic: return fmt::format(R"({{{},"input_schema":{}}})", head, tool.plain_schema);
    // Left to its default, Responses would make every optional argument a required one.
    case Format::responses:
      return fmt::format(R"({{"type":"function",{},"parameters":{},"strict":false}})", head,
                         tool.plain_schema);
    // `parameters` would take only a subset of JSON Schema.
    case Format::gemini: return fmt::format(R"({{{},"parametersJsonSchema":{}}})", head, tool.schema);
    case Format::mcp: break;
  }
  return tool.definition;
}

// OpenAI's dialects give arguments as a string, which for a call with none may be empty.
Result<std::string> read_arguments(Json given) {
  if (given.is_object()) return std::string(given.raw());
  const std::string text = given.text();
  if (!given || (given.is_string() && trim(text).empty())) return std::string("{}");
  const auto inner = Message::read(Buffer(text));
  if (inner && inner->root().is_object()) return std::string(inner->root().raw());
  return invalid("The call's arguments must be a JSON object, or a string that holds one.");
}

}  // namespace

Result<Format> format_named(std::string_view name) {
  const auto* const found = std::ranges::find(format_names, name);
  if (found != format_names.end()) return static_cast<Format>(found - format_names.begin());
  return invalid(fmt::format(R"(There is no format "{}". Use one of {}.)", printable(name, 40),
                             fmt::join(format_names, ", ")));
}

std::string write_tools(std::span<const Tool* const> tools, Format format) {
  std::string list;
  for (const Tool* tool : tools) list.append(list.empty() ? "" : ",").append(write_tool(*tool, format));
  if (format == Format::gemini && !list.empty()) return R"([{"functionDeclarations":[)" + list + "]}]";
  return '[' + list + ']';
}

Result<Invocation> read_invocation(Buffer body) {
  const auto message = Message::read(std::move(body));
  if (!message) return invalid(fmt::format("The request's body {}.", message.error()));
  const Json root = message->root();
  const Json call =
      root["function"].or_else(root["functionCall"]).or_else(root["function_call"]).or_else(root);
  const std::string tool = call["tool"].or_else(call["name"]).text();
  if (tool.empty()) {
    return invalid(
        R"(The body names no tool. Send {"mcp_server", "tool", "arguments"}, or one tool call just as the )"
        "model wrote it.");
  }
  const Json server = root["mcp_server"];
  if (server && !server.is_string()) return invalid("mcp_server must be the name of a server.");
  auto arguments = read_arguments(call["arguments"].or_else(call["input"]).or_else(call["args"]));
  if (!arguments) return std::move(arguments.error());

  ToolName name = ToolName::split(tool);
  if (server && name.server != server.text()) name = {server.text(), tool};
  return Invocation{std::move(name), std::move(*arguments)};
}

std::string write_envelope(const ToolName& name, const ToolResult& result, Duration took) {
  return fmt::format(R"({{"ok":{},"content":{},"structured":{},"mcp_server":{},"tool":{},"duration_ms":{}}})",
                     result.ok, result.content,
                     result.structured.empty() ? std::string_view("null") : result.structured,
                     quote(name.server), quote(name.tool), to_milliseconds(took));
}

}  // namespace sluice::mcp
