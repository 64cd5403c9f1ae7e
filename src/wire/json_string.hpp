#pragma once

#include <cstdint>
#include <string_view>

namespace sluice::wire {

struct StringEnd {
  std::uint32_t offset = 0;         // after the closing quote; 0 if there is none, or a raw control character
  bool may_have_surrogate = false;  // never false where it has an escaped one
};

// `opener` is the offset of the opening quote. The text must have a byte before that, and
// Buffer::padding readable bytes after its end.
using StringScanner = StringEnd (*)(std::string_view text, std::uint32_t opener);

StringEnd scan_string_portably(std::string_view text, std::uint32_t opener);
// The quickest that this processor can run.
StringScanner best_string_scanner();

}  // namespace sluice::wire
