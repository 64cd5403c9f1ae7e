#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "sluice/config/quirks.hpp"
#include "sluice/core/dialect.hpp"
#include "sluice/wire/json.hpp"

// Checks for what providers are documented to refuse with a 400. Undocumented behaviour does not belong here.
namespace sluice::mock {

// `signer` stands for whoever will take the reasoning back.
std::string sign(std::uint64_t signer, std::string_view reasoning);

// The validation of one request. Only its first error is kept.
struct Validation {
  wire::Json root;
  std::string_view anthropic_version;
  std::uint64_t signer = 0;
  config::Quirks quirks;  // of the model that it names
  bool only_counts = false;
  std::uint64_t other_signer = 0;  // of the Claude models that tie reasoning to an account the other way
  std::optional<std::string> error;

  void require(bool holds, std::string_view message);
  // Requires a name made of letters, digits, "_", "-" and the characters of `also`.
  void require_name(wire::Json name, std::size_t longest, std::string_view message,
                    std::string_view also = "");
};

constexpr bool takes_cache_marks(Dialect dialect) {
  return dialect == Dialect::anthropic || dialect == Dialect::openai;
}

std::optional<std::string> validate_request(Dialect dialect, Validation request);

void validate_messages(Validation& request);
void validate_gemini(Validation& request);

}  // namespace sluice::mock
