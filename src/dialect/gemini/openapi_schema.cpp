#include <fmt/format.h>

#include "gemini.hpp"
#include "sluice/core/text.hpp"
#include "sluice/wire/splice.hpp"

namespace sluice::dialect::gemini {
namespace {

bool is_googles_own(wire::Json member) {
  return member.key_is("nullable") || member.key_is("propertyOrdering") || member.key_is("example") ||
         (member.key_is("type") && member.is("TYPE_UNSPECIFIED")) ||
         (member.key_is("format") && member.is("enum"));
}

// The scanner bounds the depth.
void convert_schema(wire::Json schema, wire::Splice& splice) {
  if (!schema.is_object()) return;
  splice.remove_if(schema, is_googles_own);
  const bool is_nullable = schema["nullable"].is_true();
  for (const wire::Json member : schema) {
    const std::string_view name = member.key().bytes;
    if (name == "type" && member.is_string()) {
      const std::string type = quote(to_lower(member.text()));
      splice.replace(member, is_nullable && type != R"("null")" ? fmt::format(R"([{},"null"])", type) : type);
    } else if (name == "enum" && is_nullable && member.is_array()) {
      splice.prepend(member, "null");
    } else if (name.starts_with("min") || name.starts_with("max")) {
      // Google's JSON has 64-bit numbers in quotes.
      if (const auto number = parse_integer(member.escaped().bytes))
        splice.replace(member, std::to_string(*number));
    } else if (name == "items") {
      convert_schema(member, splice);
    } else if (name == "properties" || name == "anyOf") {
      for (const wire::Json inner : member) convert_schema(inner, splice);
    }
  }
}

}  // namespace

std::string json_schema_of(wire::Json openapi_schema) {
  wire::Splice splice(openapi_schema);
  convert_schema(openapi_schema, splice);
  return splice.apply().str();
}

}  // namespace sluice::dialect::gemini
