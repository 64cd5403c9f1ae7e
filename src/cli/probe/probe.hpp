#pragma once

#include "sluice/config/config.hpp"

namespace sluice::cli {

// Tries all the providers at once, and prints what it found. Throws if anything failed.
void probe_providers(const config::Config& config);

}  // namespace sluice::cli
