#pragma once

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string_view>

namespace sluice::fuzz {

// Each fuzzer defines this.
void try_input(std::string_view input);

inline void require(bool holds, std::string_view rule, std::string_view evidence = "") {
  if (holds) return;
  std::cerr << "Broken: " << rule << '\n' << evidence << '\n';
  std::abort();
}

// Takes the input's first byte as a choice. A digit picks itself, so that seeds can be plain text.
inline std::size_t take_choice(std::string_view& input, std::size_t choices) {
  if (input.empty()) return 0;
  const auto byte = static_cast<std::uint8_t>(input.front() - '0');
  input.remove_prefix(1);
  return byte % choices;
}

}  // namespace sluice::fuzz
