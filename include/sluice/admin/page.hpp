#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sluice::admin {

// Forbids inline code, other origins, parsing text as HTML, and showing the page in a frame.
inline constexpr std::string_view content_security_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

struct PageFile {
  std::string_view content_type;
  std::string_view content;
  std::string etag;
};

// A file of the dashboard, from inside the binary.
std::optional<PageFile> find_page_file(std::string_view name);

}  // namespace sluice::admin
