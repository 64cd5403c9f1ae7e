#include "schema.hpp"

#include <algorithm>
#include <array>
#include <unordered_set>

namespace sluice::dialect::messages {
namespace {

using wire::Json;

bool key_among(Json member, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(names, [&](std::string_view name) { return member.key_is(name); });
}

bool is_combination(Json member) {
  return key_among(member, {"oneOf", "anyOf", "allOf"});
}

bool is_known_format(Json format) {
  constexpr auto known = std::to_array<std::string_view>(
      {"date", "time", "date-time", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid"});
  return std::ranges::any_of(known, [&](std::string_view name) { return format.is(name); });
}

// Writes the properties of the root and of each alternative. If two have one name, the first is kept.
void write_all_properties(Json schema, wire::JsonWriter& json) {
  std::unordered_set<std::string_view> written;
  const auto add_from = [&](Json object) {
    for (const Json property : object["properties"]) {
      if (written.insert(property.key().bytes).second) json.raw(property.key().bytes, property.raw());
    }
  };
  json.object("properties");
  add_from(schema);
  for (const Json member : schema) {
    if (is_combination(member)) std::ranges::for_each(member, add_from);
  }
  json.end();
}

void write_output_keyword(Json member, Draft& draft) {
  wire::JsonWriter& json = draft.json().key(member.key_is("oneOf") ? "anyOf" : member.key().bytes);
  if (member.is_object() && key_among(member, {"properties", "$defs", "definitions"})) {
    json.object();
    for (const Json named : member) {
      json.key(named.key().bytes);
      write_output_schema(named, draft);
    }
    json.end();
  } else if (member.is_array() && (is_combination(member) || member.key_is("prefixItems"))) {
    json.array();
    for (const Json alternative : member) write_output_schema(alternative, draft);
    json.end();
  } else if (member.key_is("items")) {
    write_output_schema(member, draft);
  } else {
    json.raw(member.raw());
  }
}

}  // namespace

void write_input_schema(const Tool& tool, Draft& draft) {
  const Json schema = tool.schema;
  wire::JsonWriter& json = draft.json();
  const bool combines = std::ranges::any_of(schema, is_combination);
  if (!schema.is_object() || schema.empty() || (schema["type"].is("object") && !combines)) {
    json.raw(tool.parameters());
    return;
  }
  if (combines) draft.build().drop("input_schema.alternatives");
  json.object().word("type", "object");
  write_all_properties(schema, json);
  for (const Json member : schema) {
    if (!is_combination(member) && !key_among(member, {"type", "properties"})) {
      json.raw(member.key().bytes, member.raw());
    }
  }
  json.end();
}

void write_output_schema(Json schema, Draft& draft) {
  if (!schema.is_object()) {
    draft.json().raw(schema.raw());
    return;
  }
  draft.json().object();
  for (const Json member : schema) {
    if (key_among(member,
                  {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength",
                   "maxLength", "minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties"})) {
      draft.build().drop("json_schema.bounds");
    } else if (member.key_is("format") && !is_known_format(member)) {
      draft.build().drop("json_schema.format");
    } else if (member.key_is("oneOf") && schema["anyOf"].exists()) {
      draft.build().drop("json_schema.oneOf");
    } else if (!member.key_is("additionalProperties")) {
      write_output_keyword(member, draft);
    }
  }
  if (schema["type"].is("object") || schema["properties"]) draft.json().raw("additionalProperties", "false");
  draft.json().end();
}

}  // namespace sluice::dialect::messages
