#pragma once

#include <string>
#include <string_view>

#include "../sql/driver.hpp"

namespace sluice::store {

// Finds a text within others, in either case. Neither engine folds letters beyond ASCII by itself: SQLite
// cannot, and PostgreSQL's columns have the collation "C". So the pattern names each form of such a letter.
class TextPattern {
 public:
  TextPattern(std::string_view text, Engine engine);

  // SQL that holds if the expression contains the text. `parameter`, such as "?1", must be bound to value().
  std::string matches(std::string_view expression, std::string_view parameter) const;
  const std::string& value() const { return value_; }

 private:
  std::string_view operator_;
  std::string_view escape_clause_;
  std::string value_;
};

}  // namespace sluice::store
