#pragma once

#include <cstdint>
#include <span>

#include "sluice/dialect/request.hpp"

namespace sluice::routing {

// One turn of a conversation, as hashes and counts. It holds no text, so it may be kept after the request.
struct Outline {
  std::uint64_t tools = 0;
  std::uint64_t system = 0;
  std::uint64_t history = 0;
  std::size_t length = 0;  // of the history, in pieces

  bool keeps_history = false;  // the history starts with the earlier turn's history
  bool has_answer = false;     // false for a conversation's first turn
  bool in_tool_loop = false;   // the model's last answer was a tool call
  std::int64_t repeats = 0;    // how many times in a row those calls had those results
};

// Tells apart conversations that share a name, such as an agent's subagents.
std::uint64_t opening_hash(std::span<const dialect::Piece> pieces);

// `earlier` is the conversation's last turn, if there was one.
Outline outline_of(std::span<const dialect::Piece> pieces, const Outline* earlier);

}  // namespace sluice::routing
