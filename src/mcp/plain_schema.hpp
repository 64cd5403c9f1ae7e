#pragma once

#include <string>

namespace sluice::mcp {

// Returns an object's schema with no oneOf, anyOf or allOf at its root; the properties of all alternatives
// are merged. It may allow more than the original, which is safe because the server still checks the
// arguments.
std::string without_alternatives(const std::string& schema);

}  // namespace sluice::mcp
