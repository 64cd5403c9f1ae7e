#include "sluice/mcp/names.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sluice/core/text.hpp"

namespace sluice::mcp {

ToolName ToolName::split(std::string_view joined) {
  const auto separator = joined.find("__");
  if (separator == std::string_view::npos || separator == 0) return {.tool = std::string(joined)};
  return {std::string(joined.substr(0, separator)), std::string(joined.substr(separator + 2))};
}

std::string portable_name(const ToolName& name) {
  constexpr std::size_t longest = 64;
  constexpr std::size_t hash_digits = 8;
  const auto is_refused = [](char c) { return !is_alphanumeric(c) && c != '_' && c != '-'; };
  std::string text = name.joined();
  if (text.size() <= longest && std::ranges::none_of(text, is_refused)) return text;
  text.resize(std::min(text.size(), longest - hash_digits - 1));
  std::ranges::replace_if(text, is_refused, '_');
  return fmt::format("{}_{:08x}", text, static_cast<std::uint32_t>(stable_hash(name.tool)));
}

bool may_reach(std::span<const std::string> patterns, std::string_view server) {
  const std::string prefix = std::string(server) + "__";
  return patterns.empty() || std::ranges::any_of(patterns, [&](std::string_view pattern) {
           const std::string_view fixed = pattern.substr(0, pattern.find_first_of("*?"));
           return starts_ignoring_case(fixed, prefix) ||
                  (is_glob(pattern) && starts_ignoring_case(prefix, fixed));
         });
}

}  // namespace sluice::mcp
