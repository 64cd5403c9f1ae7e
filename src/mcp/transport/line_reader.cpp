#include "sluice/mcp/line_reader.hpp"

#include <utility>

namespace sluice::mcp {

std::optional<LineReader::Event> LineReader::next(std::string_view& bytes) {
  const std::string_view piece = bytes.substr(0, bytes.find('\n'));
  if (!skipping_ && line_.size() + piece.size() > longest_) {
    skipping_.emplace();
    skipping_->feed(line_.view());
    line_ = {};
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
