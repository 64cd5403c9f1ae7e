#include <string>
#include <vector>

#include "fuzz.hpp"
#include "sluice/wire/sse.hpp"

namespace sluice::fuzz {
namespace {

std::vector<std::string> events_of(std::string_view stream, std::size_t piece_size) {
  std::vector<std::string> events;
  std::string joined;
  const auto take = [&](const wire::SseEvent& event) {
    joined += event.raw;
    if (event.has_data) events.push_back(std::string(event.name).append(1, '\n').append(event.data));
  };
  wire::SseFramer framer;
  for (std::size_t at = 0; at < stream.size(); at += piece_size) {
    const std::string piece(stream.substr(at, piece_size));
    framer.feed(piece);
    while (const auto event = framer.next()) take(*event);
  }
  if (const auto event = framer.remainder()) take(*event);
  require(joined == stream, "the events' bytes, joined, are the stream");
  return events;
}

}  // namespace

void try_input(std::string_view input) {
  const std::size_t piece_size = 1 + take_choice(input, 16);
  require(events_of(input, piece_size) == events_of(input, input.size() + 1),
          "where a stream is cut changes no event");
}

}  // namespace sluice::fuzz
