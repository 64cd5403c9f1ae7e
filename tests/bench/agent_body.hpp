#pragma once

#include <string>

namespace sluice::bench {

// A streamed Chat request of about `size` bytes, shaped like Cline's: a system prompt that names the
// agent and its folder, tool schemas, and turns of calls and results, with escapes and non-ASCII text.
std::string agent_body(std::size_t size, const std::string& model);

}  // namespace sluice::bench
