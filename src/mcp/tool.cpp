#include "sluice/mcp/tool.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "plain_schema.hpp"
#include "sluice/core/text.hpp"
#include "sluice/mcp/protocol.hpp"
#include "sluice/wire/json_document.hpp"
#include "sluice/wire/splice.hpp"

namespace sluice::mcp {
namespace {

using wire::Json;

constexpr std::size_t longest_name = 128;
constexpr std::string_view mirror_key = "x-mcp-header";
constexpr std::string_view empty_schema = R"({"type":"object","properties":{}})";

// Moves the x-mcp-header marks from the schema to the tool. Sluice writes these headers itself, so its
// clients must not be asked to.
void take_mirrors(Json schema, std::vector<std::string>& path, wire::Splice& edits, Tool& tool) {
  for (const Json property : schema["properties"]) {
    path.push_back(unescape(property.key()));
    if (const Json header = property[mirror_key]; header.exists()) {
      tool.mirrors.push_back({header.text(), path});
      edits.remove_if(property, [](Json member) { return member.key_is(mirror_key); });
    }
    take_mirrors(property, path, edits, tool);
    path.pop_back();
  }
}

bool has_valid_mirrors(const Tool& tool) {
  std::set<std::string> seen;
  return std::ranges::all_of(tool.mirrors, [&](const Tool::Mirror& mirror) {
    return Headers::is_valid_name(mirror.header) && seen.insert(to_lower(mirror.header)).second;
  });
}

// A header can carry only a string, an integer or a boolean, and only from a place reached through
// `properties` alone.
bool has_misplaced_mirror(Json schema, bool is_reachable) {
  return std::ranges::any_of(schema, [&](Json member) {
    if (!schema.is_object()) return has_misplaced_mirror(member, false);
    if (member.key_is(mirror_key)) {
      const Json type = schema["type"];
      return !is_reachable || !member.is_string() || type.is("number") || type.is("object") ||
             type.is("array");
    }
    if (member.key_is("properties")) {
      return std::ranges::any_of(member, [&](Json one) { return has_misplaced_mirror(one, is_reachable); });
    }
    const bool is_data = member.key_is("default") || member.key_is("const") || member.key_is("enum") ||
                         member.key_is("examples");
    return !is_data && has_misplaced_mirror(member, false);
  });
}

// Returns a schema of type object. A client or a provider refuses the whole list if one schema has another
// type.
std::string object_schema(Json schema, Tool& tool) {
  if (!schema.is_object() || schema.empty()) return std::string(empty_schema);
  wire::Splice edits(schema);
  std::vector<std::string> path;
  if (schema["properties"].is_object()) {
    take_mirrors(schema, path, edits, tool);
  } else {
    edits.set(schema, "properties", "{}");
  }
  if (!schema["type"].is("object")) edits.set(schema, "type", R"("object")");
  return edits.apply().str();
}

// Strict clients refuse a null member, and an output schema whose type is not object.
bool is_invalid_member(Json member) {
  return !member || (member.key_is("description") && !member.is_string()) ||
         (member.key_is("outputSchema") && !member["type"].is("object"));
}

std::string definition_of(const Tool& tool, Json original) {
  std::string text = fmt::format(R"({{"name":"{}","inputSchema":{})", tool.listed_name, tool.schema);
  for (const Json member : original) {
    if (!member.key_is("name") && !member.key_is("inputSchema") && !is_invalid_member(member))
      text.append(",").append(member.raw_with_key());
  }
  return text + '}';
}

}  // namespace

Result<Tool, std::string> Tool::read(std::string_view server, Json definition) {
  Tool tool{.own_name = {std::string(server), definition["name"].text()}};
  const std::string& name = tool.own_name.tool;
  if (name.empty() || printable(name, longest_name) != name)
    return fmt::format("its name is not 1 to {} printable bytes", longest_name);
  tool.listed_name = portable_name(tool.own_name);
  const Json description = definition["description"].or_else(definition["title"]);
  tool.description = description.is_string() ? description.raw() : R"("")";
  tool.schema = object_schema(definition["inputSchema"], tool);
  if (!has_valid_mirrors(tool)) return std::string("an x-mcp-header is not a header's name, or is repeated");
  if (has_misplaced_mirror(definition["inputSchema"], true))
    return std::string("an x-mcp-header marks what a header cannot carry");
  tool.plain_schema = without_alternatives(tool.schema);
  tool.definition = definition_of(tool, definition);
  return tool;
}

bool Tool::has_name(std::string_view name) const {
  return name == own_name.tool || name == std::string_view(listed_name).substr(own_name.server.size() + 2);
}

bool Tool::is_allowed(std::span<const std::string> on_server, std::span<const std::string> on_key) const {
  const auto allows = [this](std::span<const std::string> patterns, std::size_t skipped) {
    return patterns.empty() || any_glob_matches(patterns, own_name.joined().substr(skipped)) ||
           any_glob_matches(patterns, std::string_view(listed_name).substr(skipped));
  };
  return allows(on_server, own_name.server.size() + 2) && allows(on_key, 0);
}

Headers Tool::routing_headers(std::string_view arguments) const {
  Headers headers;
  headers.add("Mcp-Name", header_value(own_name.tool));
  if (mirrors.empty()) return headers;
  const auto document = wire::JsonDocument::scan(arguments);
  for (const Mirror& mirror : mirrors) {
    Json value = document ? document->root() : Json{};
    for (const std::string& key : mirror.path) value = value[key];
    if (!value || value.is_object() || value.is_array()) continue;
    const auto whole = value.integer();
    const std::string text = whole ? std::to_string(*whole) : std::string(value.raw());
    headers.add("Mcp-Param-" + mirror.header, header_value(value.is_string() ? value.text() : text));
  }
  return headers;
}

const Tool* find_tool(const ToolList& tools, std::string_view name) {
  const auto found = std::ranges::find_if(tools, [&](const Tool& tool) { return tool.has_name(name); });
  return found == tools.end() ? nullptr : &*found;
}

ToolResult ToolResult::failure(std::string_view text) {
  return {.ok = false,
          .content = JsonValue::array({JsonValue::object({{"type", "text"}, {"text", text}})}).text()};
}

}  // namespace sluice::mcp
