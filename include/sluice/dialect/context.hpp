#pragma once

#include "sluice/core/context.hpp"
#include "sluice/dialect/request.hpp"

namespace sluice::dialect {

// The sizes of a request's parts, and of each tool's results. It leaves `offered` empty.
ContextRecord measure_context(const Request& request);

// The tools whose definitions the model reads, for ContextRecord::offered.
std::string list_offered_tools(const Request& request);

}  // namespace sluice::dialect
