#include "marker_search.hpp"

#include <algorithm>
#include <ranges>

#include "sluice/core/text.hpp"

namespace sluice::routing {
namespace {

using config::Marker;
using config::TextPlace;

constexpr auto npos = std::string_view::npos;
constexpr std::size_t longest_value = 4096;

std::string_view without_leading_space(std::string_view escaped) {
  while (escaped.starts_with(' ') || escaped.starts_with("\\n"))
    escaped.remove_prefix(escaped[0] == ' ' ? 1 : 2);
  return escaped;
}

// The offset just after the marker's text.
std::size_t find_marker(const Marker& marker, std::string_view text) {
  if (!text.starts_with(marker.starts) && !without_leading_space(text).starts_with(marker.starts))
    return npos;
  const std::size_t at = find_text(text, marker.contains);
  return at == npos ? npos : at + marker.contains.size();
}

// Steps over escapes, so that the "\n" in "C:\\new" is not read as a line break.
std::string capture(std::string_view escaped, std::string_view until) {
  escaped = escaped.substr(0, longest_value);
  std::size_t end = 0;
  while (end < escaped.size() && !escaped.substr(end).starts_with(until)) end += escaped[end] == '\\' ? 2 : 1;
  return unescape({escaped.substr(0, end)});
}

}  // namespace

MarkerSearch::MarkerSearch(const Headers& headers, std::span<const dialect::TextPart> texts)
    : headers_(headers), texts_(texts) {
  for (const auto& part : texts) {
    if (part.place == TextPlace::user) last_user_ = &part;
  }
}

std::optional<MarkerMatch> MarkerSearch::first(std::span<const Marker> markers) const {
  for (const Marker& marker : markers) {
    if (auto match = latest({&marker, 1})) return match;
  }
  return std::nullopt;
}

std::optional<MarkerMatch> MarkerSearch::latest(std::span<const Marker> markers) const {
  bool any_in_text = false;
  for (const Marker& marker : markers) {
    any_in_text |= marker.header.empty();
    if (auto match = in_header(marker)) return match;
  }
  if (!any_in_text) return std::nullopt;
  for (std::size_t i = texts_.size(); i-- > 0;) {
    const std::string_view text = texts_[i].text.bytes;
    const Marker* found = nullptr;
    std::size_t found_at = 0;
    for (const Marker& marker : markers) {
      const std::size_t at = applies(marker, texts_[i]) ? find_marker(marker, text) : npos;
      if (at == npos || (found != nullptr && at <= found_at)) continue;
      found = &marker;
      found_at = at;
    }
    if (found != nullptr)
      return MarkerMatch{found, found->captures ? capture(text.substr(found_at), found->until) : ""};
  }
  return std::nullopt;
}

std::optional<MarkerMatch> MarkerSearch::in_header(const Marker& marker) const {
  const std::string_view value = marker.header.empty() ? "" : headers_.get(marker.header);
  const std::size_t at = value.empty() ? npos : find_marker(marker, value);
  if (at == npos) return std::nullopt;
  const std::string_view rest = marker.captures ? value.substr(at) : "";
  return MarkerMatch{&marker, std::string(rest.substr(0, rest.find(marker.until)))};
}

bool MarkerSearch::applies(const Marker& marker, const dialect::TextPart& part) const {
  return std::ranges::any_of(marker.places, [&](TextPlace place) {
    return place == part.place || (place == TextPlace::last_user && &part == last_user_);
  });
}

}  // namespace sluice::routing
