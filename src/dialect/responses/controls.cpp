#include "../thinking.hpp"
#include "responses.hpp"

namespace sluice::dialect::responses {

std::string path(const Shaping& /*shaping*/) {
  return "/responses";
}

std::optional<std::string_view> thinking_effort(std::optional<Thinking> wanted, Shaping& shaping) {
  if (!wanted) return std::nullopt;
  if (shaping.quirks().thinking_style != config::ThinkingStyle::none)
    return effort_of(*wanted, shaping.quirks());
  if (wanted != Thinking::off) shaping.drop("thinking");
  return std::nullopt;
}

}  // namespace sluice::dialect::responses
