#pragma once

#include <cstdint>
#include <string>

#include "sluice/core/time.hpp"

namespace sluice {

// What a provider wants back with the calls of one answer, as pieces of JSON in its own dialect.
struct ReasoningState {
  std::string text_field;  // Chat: the name under which `text` came
  std::string text;        // Chat: still escaped
  std::string blocks;      // thinking blocks, reasoning items or reasoning details, separated by commas
  std::string signature;   // Gemini: of the first call

  std::size_t size() const { return text_field.size() + text.size() + blocks.size() + signature.size(); }
  bool operator==(const ReasoningState&) const = default;
};

// Says who issued a piece of reasoning. One that is filed under a call's id holds the state too.
struct ReasoningRecord {
  std::string user;
  std::uint64_t handle = 0;  // the fingerprint of a call's id, a signature or a text
  std::uint64_t issuer = 0;
  WallTime expires;
  ReasoningState state;

  bool operator==(const ReasoningRecord&) const = default;
};

}  // namespace sluice
