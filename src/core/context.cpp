#include "sluice/core/context.hpp"

#include <fmt/format.h>

#include <iterator>

#include "sluice/core/text.hpp"

namespace sluice {

void add_tool_size(std::string& list, std::string_view name, Tokens tokens, std::int64_t calls) {
  fmt::format_to(std::back_inserter(list), "{}\t{}\t{}\n", tokens, calls,
                 printable(name, ContextRecord::longest_tool_name));
}

std::vector<ToolSize> tool_sizes(std::string_view list) {
  std::vector<ToolSize> tools;
  for (const std::string_view line : split_list(list, '\n')) {
    std::vector<std::string_view> fields = split_list(line, '\t');
    fields.resize(3);
    tools.push_back(
        {std::string(fields[2]), parse_integer(fields[0]).value_or(0), parse_integer(fields[1]).value_or(0)});
  }
  return tools;
}

}  // namespace sluice
