#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sluice {

// For each character of the text, all the characters that differ from it at most in letter case: "é" gives
// "É" and "é". A byte that is no UTF-8 stands for U+FFFD.
std::vector<std::vector<std::string>> case_variants(std::string_view text);

}  // namespace sluice
