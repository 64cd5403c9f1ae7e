#include "sluice/net/loop_group.hpp"

#include <span>
#include <thread>

namespace sluice::net {

LoopGroup::LoopGroup(std::size_t count) {
  for (std::size_t index = 0; index < count; ++index) loops_.push_back(std::make_unique<Loop>(index));
}

void LoopGroup::run() {
  std::vector<std::jthread> threads;
  for (const auto& loop : std::span(loops_).subspan(1)) threads.emplace_back([&loop] { loop->run(); });
  loops_.front()->run();
}

void LoopGroup::stop() {
  for (const auto& loop : loops_) loop->stop();
}

}  // namespace sluice::net
