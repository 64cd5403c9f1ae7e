#pragma once

namespace sluice::cli {

// Returns the exit status: 0, 1 for a failure, 2 for a wrong call or config.
int run(int argument_count, char** arguments);

}  // namespace sluice::cli
