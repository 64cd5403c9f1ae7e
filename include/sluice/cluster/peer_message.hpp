#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace sluice::cluster {

// Something small that one node has learned and the others can use. It may be lost, and nobody waits for it.
struct PeerMessage {
  static constexpr std::size_t longest_text = 1024;

  std::uint64_t kind = 0;
  std::vector<std::uint64_t> numbers;
  std::string text;
};

}  // namespace sluice::cluster
