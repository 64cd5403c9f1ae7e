#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "sluice/config/yaml.hpp"
#include "sluice/core/escape.hpp"
#include "sluice/core/text.hpp"

namespace sluice::config {
namespace {

// What PowerShell's ">" writes. JSON's escapes are UTF-16 too, so their decoder joins the pairs.
std::string from_utf16(std::string_view bytes) {
  const std::size_t high = bytes.starts_with("\xff\xfe") ? 1 : 0;
  std::string escapes;
  for (std::size_t at = 2; at + 1 < bytes.size(); at += 2) {
    escapes += fmt::format("\\u{:02x}{:02x}", static_cast<std::uint8_t>(bytes[at + high]),
                           static_cast<std::uint8_t>(bytes[at + 1 - high]));
  }
  return unescape({escapes});
}

}  // namespace

Result<std::string, FileError> read_small_file(const std::filesystem::path& file) {
  constexpr std::size_t largest = std::size_t{8} << 20;
  std::error_code ignored;
  if (std::filesystem::is_directory(file, ignored)) return FileError{"it is a folder"};
  std::ifstream stream(file, std::ios::binary);
  if (!stream) return FileError{std::generic_category().message(errno)};
  std::string text;
  std::array<char, 16384> block{};
  while (stream.read(block.data(), block.size()).gcount() > 0) {
    text.append(block.data(), static_cast<std::size_t>(stream.gcount()));
    if (text.size() > largest) return FileError{"it is larger than 8 MiB"};
  }
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) text = from_utf16(text);
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  replace_all(text, "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');
  return text;
}

}  // namespace sluice::config
