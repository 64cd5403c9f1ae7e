#include "sluice/mcp/lines.hpp"

#include <utility>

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

std::optional<LineReader::Event> LineReader::next(std::string_view& bytes) {
  const std::string_view piece = bytes.substr(0, bytes.find('\n'));
  if (!skipping_ && line_.size() + piece.size() > longest_) {
    skipping_.emplace().feed(std::exchange(line_, {}).view());
    return Event{Event::Kind::became_too_long};
  }
  if (skipping_) {
    skipping_->feed(piece);
  } else if (!piece.empty()) {
    line_.append(piece);
  }
  bytes.remove_prefix(piece.size());
  if (bytes.empty()) return std::nullopt;
  bytes.remove_prefix(1);
  if (!skipping_) return Event{.line = std::exchange(line_, {})};
  return Event{.kind = Event::Kind::too_long_ended, .id = std::exchange(skipping_, std::nullopt)->id()};
}

}  // namespace sluice::mcp
