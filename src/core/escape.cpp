#include "sluice/core/escape.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <optional>

namespace sluice {
namespace {

constexpr char32_t replacement_character = 0xfffd;
constexpr std::string_view escape_letters = "\"\\/bfnrt";
constexpr std::string_view escaped_characters = "\"\\/\b\f\n\r\t";

void append_utf8(std::string& out, char32_t code) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  const utf8proc_ssize_t length = utf8proc_encode_char(static_cast<utf8proc_int32_t>(code), bytes.data());
  out.append(reinterpret_cast<const char*>(bytes.data()), static_cast<std::size_t>(length));
}

// The code unit of a leading \uXXXX.
std::optional<char32_t> leading_unit(std::string_view text) {
  if (text.size() < 6 || !text.starts_with("\\u")) return std::nullopt;
  unsigned unit = 0;
  if (std::from_chars(text.data() + 2, text.data() + 6, unit, 16).ptr != text.data() + 6) return std::nullopt;
  return unit;
}

// Removes the escape that `text` starts with.
char32_t take_escape(std::string_view& text) {
  const auto unit = leading_unit(text);
  if (!unit) {
    const auto letter = text.size() > 1 ? escape_letters.find(text[1]) : std::string_view::npos;
    text.remove_prefix(text.size() > 1 ? 2 : 1);
    return letter == std::string_view::npos ? replacement_character
                                            : static_cast<char32_t>(escaped_characters[letter]);
  }
  text.remove_prefix(6);
  if (*unit < 0xd800 || *unit > 0xdfff) return *unit;
  const auto low = leading_unit(text);
  if (*unit > 0xdbff || !low || *low < 0xdc00 || *low > 0xdfff) return replacement_character;
  text.remove_prefix(6);
  return 0x10000 + ((*unit - 0xd800) << 10) + (*low - 0xdc00);
}

}  // namespace

void append_escaped(std::string& out, std::string_view text) {
  constexpr std::string_view hex = "0123456789abcdef";
  std::size_t plain_from = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto c = static_cast<unsigned char>(text[i]);
    if (c >= 0x20 && c != '"' && c != '\\') continue;
    out.append(text, plain_from, i - plain_from) += '\\';
    plain_from = i + 1;
    if (const auto known = escaped_characters.find(text[i]); known != std::string_view::npos) {
      out += escape_letters[known];
    } else {
      out.append("u00") += hex[c >> 4];
      out += hex[c & 15];
    }
  }
  out.append(text, plain_from);
}

std::string escape(std::string_view text) {
  std::string out;
  out.reserve(text.size() + text.size() / 8);
  append_escaped(out, text);
  return out;
}

std::string quote(std::string_view text) {
  std::string out = "\"";
  append_escaped(out, text);
  out += '"';
  return out;
}

bool has_valid_escapes(std::string_view json) {
  const auto is_hex = [](unsigned char c) { return std::isxdigit(c) != 0; };
  for (auto at = json.find('\\'); at != std::string_view::npos; at = json.find('\\', at + 2)) {
    const std::string_view escape = json.substr(at + 1, 5);
    const bool is_simple = escape.find_first_of(R"("\/bfnrt)") == 0;
    const bool is_numbered =
        escape.size() == 5 && escape[0] == 'u' && std::ranges::all_of(escape.substr(1), is_hex);
    if (!is_simple && !is_numbered) return false;
  }
  return true;
}

std::string unescape(Escaped text) {
  std::string_view rest = text.bytes;
  std::string out;
  out.reserve(rest.size());
  for (auto at = rest.find('\\'); at != std::string_view::npos; at = rest.find('\\')) {
    out.append(rest, 0, at);
    rest.remove_prefix(at);
    append_utf8(out, take_escape(rest));
  }
  out += rest;
  return out;
}

}  // namespace sluice
