#include "schema_types.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

namespace sluice::dialect {
namespace {

using wire::Json;
using wire::JsonKind;

constexpr std::string_view every_type = R"(["string","number","boolean","object","array","null"])";
// The longest list of types that repeats none, with room for white space.
constexpr std::size_t longest_type = 256;

constexpr auto type_of_keyword =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"properties", "object"},
                                                                  {"required", "object"},
                                                                  {"additionalProperties", "object"},
                                                                  {"patternProperties", "object"},
                                                                  {"items", "array"},
                                                                  {"prefixItems", "array"},
                                                                  {"minItems", "array"},
                                                                  {"maxItems", "array"},
                                                                  {"pattern", "string"},
                                                                  {"minLength", "string"},
                                                                  {"maxLength", "string"},
                                                                  {"minimum", "number"},
                                                                  {"maximum", "number"},
                                                                  {"exclusiveMinimum", "number"},
                                                                  {"exclusiveMaximum", "number"},
                                                                  {"multipleOf", "number"}});

std::string_view type_of_value(Json value) {
  switch (value.kind()) {
    case JsonKind::boolean: return "boolean";
    case JsonKind::number: return "number";
    case JsonKind::string: return "string";
    case JsonKind::array: return "array";
    case JsonKind::object: return "object";
    default: return "null";
  }
}

// The types of the values that it lists, else those that its keywords are about, else all. As JSON.
std::string implied_type(Json schema) {
  std::set<std::string_view> types;
  for (const Json value : schema["enum"]) types.insert(type_of_value(value));
  if (schema["const"].exists()) types.insert(type_of_value(schema["const"]));
  const bool lists_values = !types.empty();
  for (const auto& [keyword, type] : type_of_keyword) {
    if (!lists_values && schema[keyword]) types.insert(type);
  }
  if (types.empty()) return std::string(every_type);
  const std::string listed = fmt::format(R"("{}")", fmt::join(types, R"(",")"));
  return types.size() == 1 ? listed : '[' + listed + ']';
}

// `inherited` is the type that the schema around it demands, if there is one. The scanner bounds the depth.
void complete_schema(Json schema, std::string_view inherited, wire::Splice& splice) {
  if (!schema.is_object()) return;
  const Json own = schema["type"];
  if (own.raw().size() > longest_type) return;
  const std::string_view type = own ? own.raw() : inherited;
  // Moonshot wants the type in the alternatives, or in the schema that is referred to.
  if (!schema["anyOf"].empty() || schema["$ref"]) {
    if (own) splice.remove_if(schema, [](Json member) { return member.key_is("type"); });
  } else if (!own && (!type.empty() || (!schema["oneOf"] && !schema["allOf"]))) {
    splice.set(schema, "type", type.empty() ? implied_type(schema) : std::string(type));
  }
  for (const Json member : schema) {
    if (member.key_is("anyOf") || member.key_is("oneOf") || member.key_is("allOf")) {
      for (const Json part : member) complete_schema(part, type, splice);
    } else if (member.key_is("properties") || member.key_is("patternProperties") || member.key_is("$defs") ||
               member.key_is("definitions") || member.key_is("prefixItems") ||
               (member.key_is("items") && member.is_array())) {
      for (const Json part : member) complete_schema(part, {}, splice);
    } else if (member.key_is("items") || (member.key_is("additionalProperties") && !member.empty())) {
      complete_schema(member, {}, splice);
    }
  }
}

void complete_tools(Json tools, wire::Splice& splice) {
  for (const Json tool : tools) {
    const Json schema = tool["function"].or_else(tool)["parameters"].or_else(tool["input_schema"]);
    if (!schema.empty()) complete_schema(schema, R"("object")", splice);
    complete_tools(tool["tools"], splice);
    for (const Json function : tool["functionDeclarations"])
      complete_schema(function["parametersJsonSchema"], R"("object")", splice);
  }
}

}  // namespace

void complete_schema_types(const Request& request, wire::Splice& splice) {
  complete_tools(request.root()["tools"], splice);
  if (request.summary.endpoint.dialect != Dialect::responses) return;
  for (const Json item : request.conversation) {
    if (item["type"].is("additional_tools")) complete_tools(item["tools"], splice);
  }
}

}  // namespace sluice::dialect
