#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sluice/core/record.hpp"

namespace sluice::admin {

// Something in a conversation that explains its cost or its course. Costs may overlap: a large result is also
// part of each cache miss after it.
struct Event {
  enum class Kind : std::uint8_t {
    large_input,
    pause,
    cache_miss,
    model_change,
    compaction,
    subagent,
    loop,
    failure,
  };
  static constexpr std::array<std::string_view, 8> kind_names{
      "large_input", "pause", "cache_miss", "model_change", "compaction", "subagent", "loop", "failure"};

  Kind kind = Kind::large_input;
  std::size_t request = 0;  // the position of the one at which it began
  std::string text;         // whole sentences
  Money cost;

  std::string_view kind_name() const { return kind_names.at(static_cast<std::size_t>(kind)); }
};

// `requests` are one conversation's, in the order they arrived. So are the events.
std::vector<Event> find_events(std::span<const RequestRecord> requests);

}  // namespace sluice::admin
