#include "blocks.hpp"

#include <algorithm>

namespace sluice::mock {
namespace {

using wire::Json;

// A mark inside a tool's result counts as a mark on the result.
Json control_of(Json block) {
  Json control = block["cache_control"];
  for (const Json part : block["content"]) control = control.or_else(part["cache_control"]);
  return control;
}

void add_each(std::vector<Block>& blocks, std::string_view role, Json content) {
  if (content.is_string() && !content.escaped().empty()) blocks.push_back({role, content});
  for (const Json block : content) blocks.push_back({role, block, control_of(block)});
}

void add_message(std::vector<Block>& blocks, Json message) {
  const std::string_view role = message["role"].escaped().bytes;
  if (role == "tool") {
    blocks.push_back({role, message, control_of(message)});
    return;
  }
  const std::size_t before = blocks.size();
  add_each(blocks, role, message["content"]);
  add_each(blocks, role, message["tool_calls"]);
  if (blocks.size() > before) blocks.back().control = blocks.back().control.or_else(message["cache_control"]);
}

}  // namespace

bool Block::takes_a_mark() const {
  if (const Json text = text_of(value); text.exists()) return !text.escaped().empty();
  return !value["type"].is("thinking") && !value["type"].is("redacted_thinking");
}

std::vector<Block> blocks_of(Json request) {
  std::vector<Block> blocks;
  add_each(blocks, "tools", request["tools"]);
  add_each(blocks, "system", request["system"]);
  for (const Json message : request["messages"]) add_message(blocks, message);
  bool has_begun = false;
  for (Block& block : blocks) {
    has_begun = has_begun || (block.role != "tools" && block.role != "system" && block.role != "developer");
    block.in_conversation = has_begun;
  }
  return blocks;
}

int count_marks(Json request) {
  int marks = request["cache_control"] ? 1 : 0;
  for (const std::string_view list : {"tools", "system", "messages", "content", "tool_calls"}) {
    for (const Json element : request[list]) marks += count_marks(element);
  }
  return marks;
}

Mark mark_of(Json control) {
  if (!control) return Mark::none;
  return control["ttl"].is("1h") ? Mark::one_hour : Mark::five_minutes;
}

Block* last_markable(std::vector<Block>& blocks) {
  const auto found =
      std::find_if(blocks.rbegin(), blocks.rend(), [](const Block& block) { return block.takes_a_mark(); });
  return found == blocks.rend() ? nullptr : &*found;
}

Json text_of(Json block) {
  if (block.is_string()) return block;
  return block["type"].is("text") ? block["text"] : Json();
}

}  // namespace sluice::mock
