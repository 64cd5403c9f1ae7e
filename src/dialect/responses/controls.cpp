#include "../thinking.hpp"
#include "responses.hpp"

namespace sluice::dialect::responses {

std::string path(const Attempt& /*attempt*/) {
  return "/responses";
}

std::optional<std::string_view> thinking_effort(std::optional<Thinking> wanted, Attempt& attempt) {
  if (!wanted) return std::nullopt;
  if (attempt.quirks().thinking_style != config::ThinkingStyle::none)
    return effort_of(*wanted, attempt.quirks());
  if (wanted != Thinking::off) attempt.drop("thinking");
  return std::nullopt;
}

}  // namespace sluice::dialect::responses
