#include "fuzz.hpp"
#include "sluice/core/text.hpp"
#include "sluice/wire/retry_after.hpp"

namespace sluice::fuzz {

void try_input(std::string_view input) {
  Headers headers;
  for (const std::string_view line : split_list(input, '\n')) {
    const std::size_t colon = line.find(':');
    if (colon != std::string_view::npos) headers.add(line.substr(0, colon), trim(line.substr(colon + 1)));
  }
  const auto wait = wire::requested_wait(headers, WallTime(std::chrono::years(57)));
  require(wait.value_or(0s) >= 0s, "a wait is not negative");
}

}  // namespace sluice::fuzz
