#pragma once

#include "../neutral/draft.hpp"

// JSON Schemas cut down to what Anthropic takes. Keywords are told from property names by position.
namespace sluice::dialect::messages {

// A tool's must be an object with no oneOf, anyOf or allOf at its root.
void write_input_schema(const Tool& tool, Draft& draft);
// An answer's must close every object, and may have no bounds, no oneOf and only some formats.
void write_output_schema(wire::Json schema, Draft& draft);

}  // namespace sluice::dialect::messages
