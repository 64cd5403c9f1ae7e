#pragma once

#include <array>
#include <cstdint>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/core/usage.hpp"

namespace sluice {

enum class ContextPart : std::uint8_t { system, tools, user, assistant, results, attachments };

inline constexpr std::array<std::string_view, 6> context_part_names{"system",    "tools",   "user",
                                                                    "assistant", "results", "attachments"};

// In the order of ContextPart.
using ContextSizes = std::array<Tokens, context_part_names.size()>;

// The size of a tool's definition, or of all its results in a history.
struct ToolSize {
  std::string name;
  Tokens tokens = 0;
  std::int64_t calls = 0;

  bool operator==(const ToolSize&) const = default;
};

// What a request's input is made of, in estimated tokens. It holds sizes and tools' names, never text.
struct ContextRecord {
  static constexpr std::size_t most_called = 64;
  static constexpr std::size_t most_offered = 512;
  static constexpr std::size_t longest_tool_name = 128;

  ContextSizes sizes{};
  bool has_unseen = false;  // the provider holds a part of the input, which the sizes lack
  // Both are lists of ToolSize, in their stored form.
  std::string called;
  std::string offered;  // mostly empty if the conversation's last turn offered the same

  Tokens total() const { return std::reduce(sizes.begin(), sizes.end()); }

  bool operator==(const ContextRecord&) const = default;
};

void add_tool_size(std::string& list, std::string_view name, Tokens tokens, std::int64_t calls = 0);
std::vector<ToolSize> tool_sizes(std::string_view list);

}  // namespace sluice
