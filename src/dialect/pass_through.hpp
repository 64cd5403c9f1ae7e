#pragma once

#include "attempt.hpp"

namespace sluice::dialect {

// For a provider that speaks the client's dialect: reads each event, and hands it on as it came.
std::unique_ptr<Converter> make_pass_through(const Attempt& attempt);

}  // namespace sluice::dialect
