#pragma once

#include "request_build.hpp"

namespace sluice::dialect {

// Makes the changes of the target's Warming. It works on the finished body, so that a refresh has the very
// bytes of its turn, whether that was spliced or translated.
void apply_warming(const RequestBuild& build, wire::Rope& body);

}  // namespace sluice::dialect
