#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "sluice/core/buffer.hpp"
#include "sluice/mcp/id_finder.hpp"

namespace sluice::mcp {

// Splits a child's output into lines. A line longer than the bound is skipped without being stored.
class LineReader {
 public:
  struct Event {
    enum class Kind : std::uint8_t { line, became_too_long, too_long_ended };

    Kind kind = Kind::line;
    Buffer line;
    std::optional<std::int64_t> id;  // of a line that was too long
  };

  explicit LineReader(std::size_t longest) : longest_(longest) {}

  // Consumes bytes from the front of `bytes`. Returns nothing once all are consumed.
  std::optional<Event> next(std::string_view& bytes);
  bool is_in_line() const { return line_.size() > 0 || skipping_.has_value(); }

 private:
  std::size_t longest_;
  Buffer line_;
  std::optional<IdFinder> skipping_;
};

}  // namespace sluice::mcp
