#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sluice/core/buffer.hpp"

namespace sluice::mcp {

// Finds the top-level "id" of a JSON text that is too long to keep, or too broken to parse.
class IdFinder {
 public:
  void feed(std::string_view bytes);
  std::optional<std::int64_t> id() const { return id_; }

 private:
  void end_member();

  std::string member_;  // the start of the current top-level member, without white space
  std::optional<std::int64_t> id_;
  std::int64_t depth_ = 0;
  bool in_string_ = false;
  bool after_backslash_ = false;
};

// Cuts a child's output into lines, and keeps none that is longer than a bound.
class LineReader {
 public:
  struct Event {
    enum class Kind : std::uint8_t { line, became_too_long, too_long_ended };

    Kind kind = Kind::line;
    Buffer line;
    std::optional<std::int64_t> id;  // of a line that was too long
  };

  explicit LineReader(std::size_t longest) : longest_(longest) {}

  // Takes from the front of `bytes`. Nothing once all of them are taken.
  std::optional<Event> next(std::string_view& bytes);
  bool is_in_line() const { return line_.size() > 0 || skipping_.has_value(); }

 private:
  std::size_t longest_;
  Buffer line_;
  std::optional<IdFinder> skipping_;
};

}  // namespace sluice::mcp
