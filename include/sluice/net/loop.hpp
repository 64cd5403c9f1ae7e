#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>

namespace sluice::net {

// One thread's event loop. Whatever is made on a loop is used only there; other threads post to it.
class Loop {
 public:
  struct Core;

  explicit Loop(std::size_t index = 0);
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop();

  // Until stop(). An exception that leaves a callback is logged, and the loop runs on.
  void run();
  // These two may be called from any thread.
  void stop();
  void post(std::function<void()> work);
  // A function that posts `work` from any thread. It never throws, and does nothing once this loop is gone.
  std::function<void()> remote(std::function<void()> work);

  std::size_t index() const { return index_; }
  // A read buffer that the whole loop shares. Its content is valid only until the caller next waits.
  std::span<char> scratch();
  Core& core() { return *core_; }

 private:
  std::size_t index_;
  std::unique_ptr<Core> core_;
};

}  // namespace sluice::net
