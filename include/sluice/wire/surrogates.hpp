#pragma once

#include <span>

namespace sluice::wire {

// Overwrites each \uXXXX that is half a surrogate pair with \ufffd, which has the same length.
void mend_surrogates(std::span<char> json);

}  // namespace sluice::wire
