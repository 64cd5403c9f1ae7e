#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace sluice {

// A wire protocol for talking to a model. `openai` is Chat Completions; clients speak the first three.
enum class Dialect : std::uint8_t { openai, anthropic, responses, gemini };

inline constexpr std::array<std::string_view, 4> dialect_names{"openai", "anthropic", "responses", "gemini"};

constexpr std::string_view name_of(Dialect dialect) {
  return dialect_names.at(static_cast<std::size_t>(dialect));
}

}  // namespace sluice
