#pragma once

#include <string>

namespace sluice::bench {

// A streamed Chat request of about `size` bytes, shaped like Cline's: a system prompt that names the
// agent and its folder, tool schemas, and turns of calls and results, with escapes and non-ASCII text.
std::string agent_body(std::size_t size, const std::string& model);

inline constexpr int roo_turns = 40;

// The request of one turn, from 1, of a task shaped like Roo Code's: five turns of planning, then code, then
// four of review. Each mode has its own system prompt, and each turn adds a call, its result and a note.
std::string roo_turn(int turn, const std::string& model);

}  // namespace sluice::bench
