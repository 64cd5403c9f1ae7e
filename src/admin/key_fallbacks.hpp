#pragma once

#include "sluice/config/config.hpp"

namespace sluice::admin {

// The other models that may serve a key that is limited to these names or globs. A key's models limit what
// it may ask for, and not the fallbacks and routes of what it asks for.
std::vector<std::string> fallbacks_of(const config::Config& config, const std::vector<std::string>& models);

}  // namespace sluice::admin
