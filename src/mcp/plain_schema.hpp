#pragma once

#include <string>

namespace sluice::mcp {

// An object's schema with no oneOf, anyOf or allOf at its root: the properties of all alternatives stand
// side by side. It may allow more than the original, since the server still checks the arguments.
std::string without_alternatives(const std::string& schema);

}  // namespace sluice::mcp
