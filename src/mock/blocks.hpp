#pragma once

#include <string_view>
#include <vector>

#include "sluice/mock/prompt_cache.hpp"
#include "sluice/wire/json.hpp"

namespace sluice::mock {

// A tool, a piece of the system prompt or a piece of a message.
struct Block {
  std::string_view role;  // "tools" for a tool
  wire::Json value;       // a bare string stands for a text block
  wire::Json control;     // its cache_control
  bool in_conversation = false;

  bool takes_a_mark() const;
};

// In the cache's order: tools, system, messages.
std::vector<Block> blocks_of(wire::Json request);

// Counts the cache marks anywhere in the request, including the top level.
int count_marks(wire::Json request);
Mark mark_of(wire::Json control);
// Where a top-level cache_control puts its mark. Null if no block takes one.
Block* last_markable(std::vector<Block>& blocks);

// The text of a string or a text block; absent for any other block.
wire::Json text_of(wire::Json block);

}  // namespace sluice::mock
