#include "sluice/wire/sse.hpp"

#include <algorithm>
#include <utility>

namespace sluice::wire {
namespace {

constexpr auto npos = std::string_view::npos;

// Searches a window at a time, so that a stream with only one of the two endings stays linear.
std::size_t find_line_end(std::string_view text, std::size_t from) {
  constexpr std::size_t window_size = 1024;
  for (; from < text.size(); from += window_size) {
    const std::string_view window = text.substr(from, window_size);
    const std::size_t lf = window.find('\n');
    const std::size_t first = std::min(lf, window.substr(0, lf).find('\r'));
    if (first != npos) return from + first;
  }
  return npos;
}

}  // namespace

std::optional<SseEvent> SseFramer::next() {
  if (finished_.size() > 0) finished_ = Buffer();
  if (!joined_data_.empty()) joined_data_ = std::string();
  const std::size_t end = find_event_end();
  if (end == npos) {
    if (!input_.empty()) unfinished_.append(std::exchange(input_, {}));
    return std::nullopt;
  }
  const std::string_view bytes = input_.substr(0, end);
  input_.remove_prefix(end);
  if (unfinished_.size() == 0) return parse(bytes);
  unfinished_.append(bytes);
  return remainder();
}

std::optional<SseEvent> SseFramer::remainder() {
  if (unfinished_.size() == 0) return std::nullopt;
  finished_ = std::exchange(unfinished_, {});
  return parse(finished_.view());
}

std::size_t SseFramer::find_event_end() {
  std::size_t at = 0;
  while (at < input_.size()) {
    const char c = input_[at];
    if (position_ == Position::after_blank_cr) {
      position_ = Position::line_start;
      return c == '\n' ? at + 1 : at;
    }
    if (position_ == Position::in_line || (c != '\n' && c != '\r')) {
      at = find_line_end(input_, at);
      position_ = Position::in_line;
      if (at == npos) break;
      position_ = input_[at++] == '\r' ? Position::after_cr : Position::line_start;
    } else if (c == '\n' && position_ == Position::after_cr) {
      position_ = Position::after_crlf;
      ++at;
    } else if (c == '\r' && position_ == Position::after_crlf) {
      position_ = Position::after_blank_cr;
      ++at;
    } else {
      position_ = c == '\r' ? Position::after_cr : Position::line_start;
      return at + 1;
    }
  }
  return npos;
}

SseEvent SseFramer::parse(std::string_view raw) {
  SseEvent event{.raw = raw};
  if (std::exchange(at_stream_start_, false) && raw.starts_with("\xef\xbb\xbf")) raw.remove_prefix(3);
  bool joined = false;
  while (!raw.empty()) {
    const std::string_view line = raw.substr(0, find_line_end(raw, 0));
    raw.remove_prefix(std::min(line.size() + 1, raw.size()));
    const std::string_view field = line.substr(0, line.find(':'));
    std::string_view value = line.substr(std::min(field.size() + 1, line.size()));
    if (value.starts_with(' ')) value.remove_prefix(1);
    if (field == "event") {
      event.name = value;
    } else if (field == "data" && !event.has_data) {
      event.data = value;
      event.has_data = true;
    } else if (field == "data") {
      if (!std::exchange(joined, true)) joined_data_ = event.data;
      event.data = joined_data_.append("\n").append(value);
    }
  }
  return event;
}

}  // namespace sluice::wire
