#pragma once

#include <optional>
#include <string>

#include "sluice/config/quirks.hpp"
#include "sluice/core/dialect.hpp"
#include "sluice/core/headers.hpp"
#include "sluice/wire/json.hpp"

// What providers are documented to refuse with a 400. Nothing that is only rumoured belongs here.
namespace sluice::mock {

// Signs reasoning in the name of one address, so that two simulators are two providers.
std::string sign(const Headers& request_headers, std::string_view reasoning);

// One request under inspection. The first rule that it breaks stands.
struct Inspection {
  wire::Json root;
  const Headers& headers;
  config::Quirks quirks;  // of the model that it names
  bool only_counts = false;
  std::optional<std::string> objection;

  void require(bool holds, std::string_view otherwise);
  // Letters, digits, "_", "-" and `also`.
  void require_name(wire::Json name, std::size_t longest, std::string_view otherwise,
                    std::string_view also = "");
};

constexpr bool takes_cache_marks(Dialect dialect) {
  return dialect == Dialect::anthropic || dialect == Dialect::openai;
}

std::optional<std::string> objection_to(Dialect dialect, Inspection request);

void inspect_messages(Inspection& request);
void inspect_gemini(Inspection& request);

}  // namespace sluice::mock
