#include "sluice/config/yaml/section.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace sluice::config {

Section::~Section() {
  for (const Node& entry : entries_) {
    // Keys that start with "x-" exist only to define anchors.
    if (std::ranges::count(known_, entry.key()) > 0 || entry.path().starts_with("x-")) continue;
    // What follows a colon was meant as the value, and may be a secret.
    if (const auto colon = entry.key().find(':'); colon != std::string::npos) {
      node_.error(fmt::format("put a space after \"{}\"", entry.key().substr(0, colon + 1)));
    } else {
      entry.unknown("key", entry.key(), known_);
    }
  }
}

Node Section::operator[](std::string_view key) {
  known_.emplace_back(key);
  const auto found = std::ranges::find(entries_, key, &Node::key);
  return found == entries_.end() ? node_.absent_child(key) : *found;
}

Node Section::required(std::string_view key) {
  Node value = (*this)[key];
  const bool reported_already = node_.exists() && !node_.is_map();
  if (!value.exists() && !reported_already) node_.error(fmt::format("\"{}\" is required", key));
  return value;
}

}  // namespace sluice::config
