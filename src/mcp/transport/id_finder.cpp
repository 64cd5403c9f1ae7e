#include "sluice/mcp/id_finder.hpp"

#include "sluice/core/text.hpp"

namespace sluice::mcp {

void IdFinder::feed(std::string_view bytes) {
  constexpr std::size_t longest_kept = 32;
  for (const char c : bytes) {
    const bool is_structure = !in_string_;
    if (c == '"' && !after_backslash_) in_string_ = !in_string_;
    after_backslash_ = in_string_ && c == '\\' && !after_backslash_;
    if (is_structure && depth_ == 1 && (c == ',' || c == '}')) {
      end_member();
    } else if (depth_ == 1 && member_.size() < longest_kept && !is_space(c)) {
      member_ += c;
    }
    if (is_structure && (c == '{' || c == '[')) ++depth_;
    if (is_structure && (c == '}' || c == ']')) --depth_;
  }
}

void IdFinder::end_member() {
  constexpr std::string_view key = R"("id":)";
  if (member_.starts_with(key)) id_ = parse_integer(std::string_view(member_).substr(key.size()));
  member_.clear();
}

}  // namespace sluice::mcp
