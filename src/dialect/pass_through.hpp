#pragma once

#include "shaping.hpp"

namespace sluice::dialect {

// For a provider that speaks the client's dialect: reads each event, and hands it on as it came.
std::unique_ptr<Converter> make_pass_through(const Shaping& shaping);

}  // namespace sluice::dialect
