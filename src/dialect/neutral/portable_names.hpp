#pragma once

#include <unordered_set>

#include "conversation.hpp"

namespace sluice::dialect {

// Whether every provider takes this as a call's id.
bool is_portable_id(std::string_view id);

// Gives calls and tools unique names that every provider accepts. A name depends only on what came before it,
// so names stay the same as a conversation grows.
class PortableNames {
 public:
  explicit PortableNames(Conversation& conversation) : conversation_(&conversation) {}

  Escaped of_call(Escaped id);
  Escaped of_tool(const ToolName& tool);

 private:
  Conversation* conversation_;
  std::unordered_set<std::string_view> call_ids_;
  std::map<std::pair<std::string_view, std::string_view>, Escaped> tools_;  // by namespace and name
  std::unordered_set<std::string_view> tool_names_;
};

}  // namespace sluice::dialect
