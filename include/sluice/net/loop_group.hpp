#pragma once

#include <memory>
#include <vector>

#include "sluice/net/loop.hpp"

namespace sluice::net {

// The event loops of a process, one for each thread.
class LoopGroup {
 public:
  explicit LoopGroup(std::size_t count);

  // Runs the first loop on this thread and each other on its own, until stop().
  void run();
  void stop();

  std::size_t size() const { return loops_.size(); }
  Loop& operator[](std::size_t index) { return *loops_[index]; }

 private:
  std::vector<std::unique_ptr<Loop>> loops_;
};

}  // namespace sluice::net
