#include "text_pattern.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sluice/core/letter_case.hpp"
#include "sluice/core/text.hpp"

namespace sluice::store {
namespace {

bool is_ascii_text(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return static_cast<unsigned char>(c) < 0x80; });
}

std::string like_pattern(std::string text) {
  for (const std::string special : {"\\", "%", "_"}) replace_all(text, special, '\\' + special);
  return '%' + text + '%';
}

std::string glob_pattern(std::string_view text) {
  std::string pattern = "*";
  for (const auto& forms : case_variants(text)) {
    const bool is_literal = forms.size() == 1 && !contains("*?[", forms.front());
    pattern += is_literal ? forms.front() : '[' + join(forms, "") + ']';
  }
  return pattern + '*';
}

std::string regex_pattern(std::string_view text) {
  std::string pattern;
  for (const auto& forms : case_variants(text)) {
    const bool is_special = contains(R"(\^$.|?*+()[]{})", forms.front());
    pattern += is_special ? '\\' + forms.front() : "(?:" + join(forms, "|") + ')';
  }
  return pattern;
}

}  // namespace

// LIKE is much the fastest, and is enough for ASCII.
TextPattern::TextPattern(std::string_view text, Engine engine) {
  const bool is_sqlite = engine == Engine::sqlite;
  if (is_ascii_text(text)) {
    operator_ = is_sqlite ? "LIKE" : "ILIKE";
    escape_clause_ = R"( ESCAPE '\')";
    value_ = like_pattern(std::string(text));
  } else {
    operator_ = is_sqlite ? "GLOB" : "~";
    value_ = is_sqlite ? glob_pattern(text) : regex_pattern(text);
  }
}

std::string TextPattern::matches(std::string_view expression, std::string_view parameter) const {
  return fmt::format("({}) {} {}{}", expression, operator_, parameter, escape_clause_);
}

}  // namespace sluice::store
