#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace sluice::cluster {

// A small fact that one node broadcasts to the others. Delivery is best effort, and nothing waits for it.
struct PeerMessage {
  static constexpr std::size_t longest_text = 1024;

  std::uint64_t kind = 0;
  std::vector<std::uint64_t> numbers;
  std::string text;
};

}  // namespace sluice::cluster
