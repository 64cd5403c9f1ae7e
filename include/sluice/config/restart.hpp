#pragma once

#include "sluice/config/config.hpp"

namespace sluice::config {

// Some settings are read only at start-up. Gives `next` the running values of those, and returns the
// names of the ones that differed.
std::vector<std::string> keep_startup_settings(const Config& running, Config& next);

}  // namespace sluice::config
