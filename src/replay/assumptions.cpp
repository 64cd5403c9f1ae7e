#include "assumptions.hpp"

#include <fmt/format.h>

namespace sluice::replay {

std::vector<std::string> assumptions_of(const Comparison& comparison) {
  std::vector<std::string> sentences{
      "Each request has the same token counts and takes the same time, on any model.",
      "Where a conversation moves to another model, the cache is cold once, and then hits as it did.",
      "A cache lasts for its model's cache_lifetime, and every refresh hits.",
      "A model that failed a request fails it again; any other does what its last attempt did.",
      "Callers send the same requests at the same times, however they are delayed or refused.",
      "Hedges are those that were recorded.",
      "A route's header condition holds if the request took that route.",
      "A restriction on a directory or on secrets holds if the request was under one of that name."};
  if (const auto count = comparison.replayed.outcomes.of(std::string(admitted)); count > 0) {
    sentences.push_back(fmt::format(
        "Refused requests have no token counts: those now admitted ({}) cost nothing and use up no limit.",
        count));
  }
  if (comparison.without_demand > 0) {
    sentences.push_back(
        fmt::format("Rows from an older Sluice ({}) lack their output cap and steering headers: they reserve "
                    "what they used.",
                    comparison.without_demand));
  }
  if (comparison.detail_since) {
    sentences.push_back(fmt::format("Retention has removed the rows before {}, so the replay begins there.",
                                    format_day(*comparison.detail_since)));
  }
  return sentences;
}

}  // namespace sluice::replay
