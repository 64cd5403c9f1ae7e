#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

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

}  // namespace sluice::mcp
