#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sluice/core/buffer.hpp"

namespace sluice::wire {

// One server-sent event, or a block of comments. Its views last until the framer is next used.
struct SseEvent {
  std::string_view raw;  // every byte, up to and including the blank line
  std::string_view name;
  std::string_view data;
  bool has_data = false;
};

// Cuts a byte stream into events. The events' raw bytes, joined, are the stream, however it was read.
// Only an unfinished event is copied.
class SseFramer {
 public:
  // `bytes` must stay valid until next() returns nothing.
  void feed(std::string_view bytes) { input_ = bytes; }
  std::optional<SseEvent> next();

  // At the stream's end: whatever came after the last blank line.
  std::optional<SseEvent> remainder();
  std::size_t unfinished_size() const { return unfinished_.size(); }

 private:
  enum class Position : std::uint8_t {
    line_start,
    in_line,
    after_cr,        // a line ended in CR, which may be half of a CRLF
    after_crlf,      // at a line's start, in a stream that uses CRLF
    after_blank_cr,  // the blank line's CR has come, and its LF is expected
  };

  std::size_t find_event_end();
  SseEvent parse(std::string_view raw);

  std::string_view input_;
  Buffer unfinished_;
  Buffer finished_;
  std::string joined_data_;
  Position position_ = Position::line_start;
  bool at_stream_start_ = true;
};

}  // namespace sluice::wire
