#include "sluice/core/headers.hpp"

#include <algorithm>

#include "sluice/core/text.hpp"

namespace sluice {

void Headers::add(std::string_view name, std::string_view value) {
  if (spans_.empty()) {
    lines_.reserve(384);
    spans_.reserve(12);
  }
  spans_.push_back({static_cast<std::uint32_t>(lines_.size()), static_cast<std::uint32_t>(name.size()),
                    static_cast<std::uint32_t>(value.size())});
  lines_.append(name).append(": ").append(value);
  std::replace_if(
      lines_.end() - static_cast<std::ptrdiff_t>(value.size()), lines_.end(),
      [](char c) { return c == '\r' || c == '\n' || c == '\0'; }, ' ');
  lines_.append("\r\n");
}

void Headers::add_all(const Headers& other) {
  for (const Span& span : other.spans_) add(other.field(span).name, other.field(span).value);
}

std::string_view Headers::get(std::string_view name) const {
  const Span* span = find(name);
  return span == nullptr ? std::string_view{} : field(*span).value;
}

bool Headers::is_valid_name(std::string_view name) {
  constexpr std::string_view punctuation = "!#$%&'*+-.^_`|~";
  return !name.empty() && std::ranges::all_of(name, [&](char c) {
    return is_alphanumeric(c) || punctuation.find(c) != std::string_view::npos;
  });
}

const Headers::Span* Headers::find(std::string_view name) const {
  for (const Span& span : spans_) {
    if (span.name_size == name.size() && equals_ignoring_case(field(span).name, name)) return &span;
  }
  return nullptr;
}

Headers::Field Headers::field(const Span& span) const {
  const char* line = lines_.data() + span.offset;
  return {{line, span.name_size}, {line + span.name_size + 2, span.value_size}};
}

}  // namespace sluice
