#include "sluice/mcp/formats.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sluice/core/enum_named.hpp"
#include "sluice/core/text.hpp"
#include "sluice/mcp/message.hpp"
#include "sluice/mcp/protocol.hpp"

namespace sluice::mcp {
namespace {

using wire::Json;

// In the order of Format.
constexpr std::array<std::string_view, 5> format_names{"openai", "anthropic", "responses", "gemini", "mcp"};

Failure invalid(std::string message) {
  return {.message = std::move(message), .final = true};
}

JsonValue describe_tool(const Tool& tool, Format format) {
  const auto with_schema = [&](std::string_view name, std::string_view schema) {
    return JsonValue::object({{"name", tool.listed_name},
                              {"description", JsonValue::raw(tool.description)},
                              {name, JsonValue::raw(schema)}});
  };
  switch (format) {
    case Format::openai:
      return JsonValue::object(
          {{"type", "function"}, {"function", with_schema("parameters", tool.plain_schema)}});
    case Format::anthropic: return with_schema("input_schema", tool.plain_schema);
    // Without `"strict": false`, Responses would make every optional argument required.
    case Format::responses:
      return JsonValue::object({{"type", "function"}})
          .add_members_of(with_schema("parameters", tool.plain_schema))
          .add("strict", false);
    // `parameters` would take only a subset of JSON Schema.
    case Format::gemini: return with_schema("parametersJsonSchema", tool.schema);
    case Format::mcp: break;
  }
  return JsonValue::raw(tool.definition);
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
  if (const auto format = enum_named<Format>(name, format_names)) return *format;
  return invalid(fmt::format(R"(There is no format "{}". Use one of {}.)", printable(name, 40),
                             fmt::join(format_names, ", ")));
}

std::string write_tools(std::span<const Tool* const> tools, Format format) {
  JsonValue list =
      JsonValue::array(tools, [format](const Tool* tool) { return describe_tool(*tool, format); });
  if (format == Format::gemini && !list.empty())
    return JsonValue::array({JsonValue::object({{"functionDeclarations", list}})}).text();
  return std::move(list).text();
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
  return JsonValue::object({{"ok", result.ok},
                            {"content", JsonValue::raw(result.content)},
                            {"structured", result.structured.empty() ? JsonValue(nullptr)
                                                                     : JsonValue::raw(result.structured)},
                            {"mcp_server", name.server},
                            {"tool", name.tool},
                            {"duration_ms", to_milliseconds(took)}})
      .text();
}

}  // namespace sluice::mcp
