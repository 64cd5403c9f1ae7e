#pragma once

#include <string>
#include <vector>

#include "sluice/replay/comparison.hpp"

namespace sluice::replay {

// A sentence each: what every replay assumes, and what this one had to.
std::vector<std::string> assumptions_of(const Comparison& comparison);

}  // namespace sluice::replay
