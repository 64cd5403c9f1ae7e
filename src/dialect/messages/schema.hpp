#pragma once

#include "../neutral/draft.hpp"

// Reduces JSON Schemas to what Anthropic accepts. Keywords are distinguished from property names by their
// position.
namespace sluice::dialect::messages {

// A tool's schema must be an object with no oneOf, anyOf or allOf at its root.
void write_input_schema(const Tool& tool, Draft& draft);
// An answer's schema must forbid additional properties in every object, and may have no bounds, no oneOf and
// only some formats.
void write_output_schema(wire::Json schema, Draft& draft);

}  // namespace sluice::dialect::messages
