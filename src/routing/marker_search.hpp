#pragma once

#include <optional>
#include <span>
#include <string>

#include "sluice/config/agents.hpp"
#include "sluice/core/headers.hpp"
#include "sluice/dialect/request.hpp"

namespace sluice::routing {

struct MarkerMatch {
  const config::Marker* marker = nullptr;
  std::string value;  // what the marker captured
};

// Looks for markers in one request, in its text as it is on the wire.
class MarkerSearch {
 public:
  MarkerSearch(const Headers& headers, std::span<const dialect::TextPart> texts);

  // The match of the first marker in the list that occurs anywhere in the request.
  std::optional<MarkerMatch> first(std::span<const config::Marker> markers) const;
  // The match that comes latest in the conversation, of any of the markers.
  std::optional<MarkerMatch> latest(std::span<const config::Marker> markers) const;

 private:
  std::optional<MarkerMatch> in_header(const config::Marker& marker) const;
  bool applies(const config::Marker& marker, const dialect::TextPart& part) const;

  const Headers& headers_;
  std::span<const dialect::TextPart> texts_;
  const dialect::TextPart* last_user_ = nullptr;
};

}  // namespace sluice::routing
