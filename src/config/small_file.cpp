#include "sluice/config/small_file.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <fstream>
#include <system_error>

#include "sluice/core/text.hpp"

namespace sluice::config {
namespace {

using namespace std::string_view_literals;

// The encoding that a byte-order mark names, or null if the bytes need no conversion. PowerShell's ">" writes
// UTF-16. iconv takes the byte order from the mark.
const char* marked_encoding(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe\0\0"sv) || bytes.starts_with("\0\0\xfe\xff"sv)) return "UTF-32";
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) return "UTF-16";
  return nullptr;
}

Result<std::string, FileError> to_utf8(std::string bytes, const char* encoding) {
  std::string text(bytes.size() / 2 * 3, '\0');  // two bytes become three at most
  iconv_t converter = iconv_open("UTF-8//IGNORE", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    return FileError{std::string("this system cannot convert ") + encoding + "; save the file as UTF-8"};
  char* input = bytes.data();
  char* output = text.data();
  std::size_t input_left = bytes.size();
  std::size_t output_left = text.size();
  // It reports an unpaired surrogate or an odd last byte as an error, but converts all the rest.
  iconv(converter, &input, &input_left, &output, &output_left);
  iconv_close(converter);
  text.resize(text.size() - output_left);
  return text;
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
  if (const char* const encoding = marked_encoding(text)) {
    auto converted = to_utf8(std::move(text), encoding);
    if (!converted) return converted;
    text = std::move(*converted);
  }
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  replace_all(text, "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');
  return text;
}

}  // namespace sluice::config
