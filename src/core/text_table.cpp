#include "sluice/core/text_table.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <ostream>

#include "sluice/core/text.hpp"

namespace sluice {
namespace {

constexpr std::size_t longest_cell = 1024;
constexpr std::string_view gap = "  ";
// Room in a column of numbers for the sums of rows that were not measured.
constexpr std::size_t room_to_grow = 6;

struct CodeRange {
  char32_t first;
  char32_t last;
  std::size_t width;
};

// The large blocks only. wcwidth() knows more, but answers only under a UTF-8 locale.
constexpr auto unusual_widths = std::to_array<CodeRange>({
    {0x0300, 0x036f, 0},    // combining accents
    {0x1100, 0x115f, 2},    // Hangul initials
    {0x1160, 0x11ff, 0},    // Hangul vowels and finals
    {0x200b, 0x200f, 0},    // joiners and direction marks
    {0x20d0, 0x20ff, 0},    // combining marks for symbols
    {0x3099, 0x309a, 0},    // kana voicing marks
    {0x2e80, 0xa4cf, 2},    // CJK, kana, Yi
    {0xac00, 0xd7a3, 2},    // Hangul syllables
    {0xf900, 0xfaff, 2},    // CJK compatibility
    {0xfe00, 0xfe0f, 0},    // variation selectors
    {0xfe30, 0xfe6f, 2},    // CJK punctuation forms
    {0xff01, 0xff60, 2},    // full-width forms
    {0xffe0, 0xffe6, 2},    // full-width signs
    {0x1f300, 0x1faff, 2},  // emoji
    {0x20000, 0x3fffd, 2},  // rare ideographs
});

char32_t take_code_point(std::string_view& text) {
  const auto lead = static_cast<std::uint8_t>(text.front());
  const auto ones = static_cast<std::size_t>(std::countl_one(lead));
  const std::size_t length = std::clamp<std::size_t>(ones, 1, text.size());
  char32_t code = lead & (0x7fU >> ones);
  for (const char byte : text.substr(1, length - 1))
    code = code << 6 | (static_cast<std::uint8_t>(byte) & 0x3fU);
  text.remove_prefix(length);
  return code;
}

std::size_t width_of(char32_t code) {
  if (code < unusual_widths.front().first) return 1;
  const auto* const range = std::ranges::find_if(
      unusual_widths, [&](const CodeRange& known) { return code >= known.first && code <= known.last; });
  return range == unusual_widths.end() ? 1 : range->width;
}

}  // namespace

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += width_of(take_code_point(text));
  return width;
}

std::string with_thousands(std::string number) {
  const std::size_t first_digit = number.starts_with('-') ? 1 : 0;
  for (std::size_t at = std::min(number.find('.'), number.size()); at > first_digit + 3;) {
    at -= 3;
    number.insert(at, 1, ',');
  }
  return number;
}

TextTable::TextTable(std::ostream& out, std::vector<Column> columns)
    : out_(out), columns_(std::move(columns)) {
  for (const Column& column : columns_) widths_.push_back(display_width(column.title));
}

void TextTable::add(Cells row) {
  tidy(row);
  if (released_) {
    write(row);
    return;
  }
  measure(row);
  held_.push_back(std::move(row));
  if (held_.size() < rows_measured) return;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (columns_[i].align == Align::right) widths_[i] += room_to_grow;
  }
  release();
}

void TextTable::finish(Cells total) {
  const bool has_total = !total.empty();
  const bool has_rows = released_ || !held_.empty();
  tidy(total);
  if (!released_) {
    measure(total);
    release();
  }
  if (has_total && has_rows) write_rule();
  if (has_total) write(total);
}

void TextTable::tidy(Cells& row) const {
  row.resize(columns_.size());
  for (std::string& cell : row) cell = printable(cell, longest_cell);
}

void TextTable::measure(const Cells& row) {
  for (std::size_t i = 0; i < row.size(); ++i) widths_[i] = std::max(widths_[i], display_width(row[i]));
}

void TextTable::release() {
  Cells titles;
  for (const Column& column : columns_) titles.push_back(column.title);
  write(titles);
  write_rule();
  for (const Cells& row : held_) write(row);
  held_.clear();
  released_ = true;
}

void TextTable::write(const Cells& row) {
  std::string line;
  for (std::size_t i = 0; i < row.size(); ++i) {
    const std::string padding(widths_[i] - std::min(widths_[i], display_width(row[i])), ' ');
    line.append(columns_[i].align == Align::right ? padding + row[i] : row[i] + padding).append(gap);
  }
  line.erase(line.find_last_not_of(' ') + 1);
  out_ << line << '\n';
}

void TextTable::write_rule() {
  Cells dashes;
  for (const std::size_t width : widths_) dashes.emplace_back(width, '-');
  write(dashes);
}

}  // namespace sluice
