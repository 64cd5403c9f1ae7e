#pragma once

#include "request_build.hpp"

namespace sluice::dialect {

// For a provider that speaks the client's dialect: reads each event, and hands it on as it came.
std::unique_ptr<Converter> make_pass_through(const RequestBuild& build);

}  // namespace sluice::dialect
