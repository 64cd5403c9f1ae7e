#include "sluice/admin/page.hpp"

#include <fmt/format.h>

#include "sluice/core/text.hpp"

namespace sluice::admin {

// Made by page.cmake.
extern const std::span<const std::pair<std::string_view, std::string_view>> page_files;

namespace {

std::string_view content_type_of(std::string_view name) {
  if (name.ends_with(".html")) return "text/html; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  return name.ends_with(".svg") ? "image/svg+xml" : "text/javascript; charset=utf-8";
}

}  // namespace

std::optional<PageFile> find_page_file(std::string_view name) {
  for (const auto& [its_name, content] : page_files) {
    if (its_name == name)
      return PageFile{content_type_of(name), content, fmt::format(R"("{:016x}")", stable_hash(content))};
  }
  return std::nullopt;
}

}  // namespace sluice::admin
