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

  // The first of the markers that is anywhere.
  std::optional<MarkerMatch> first(std::span<const config::Marker> markers) const;
  // Whichever comes latest in the conversation.
  std::optional<MarkerMatch> latest(std::span<const config::Marker> markers) const;

 private:
  std::optional<MarkerMatch> in_header(const config::Marker& marker) const;
  bool applies(const config::Marker& marker, const dialect::TextPart& part) const;

  const Headers& headers_;
  std::span<const dialect::TextPart> texts_;
  const dialect::TextPart* last_user_ = nullptr;
};

}  // namespace sluice::routing
