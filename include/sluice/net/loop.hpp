#pragma once

#include <coroutine>
#include <functional>
#include <memory>
#include <span>
#include <thread>
#include <vector>

#include "sluice/core/time.hpp"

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

// Calls back at a time. Moving that time later costs nothing, so it may be set for every event.
class Timer {
 public:
  Timer(Loop& loop, std::function<void()> on_due);
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer();

  void set(TimePoint due);
  bool is_set() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// Calls back on a loop for each of these signals.
class SignalWatch {
 public:
  SignalWatch(Loop& loop, std::initializer_list<int> signals, std::function<void(int)> on_signal);
  SignalWatch(const SignalWatch&) = delete;
  SignalWatch& operator=(const SignalWatch&) = delete;
  ~SignalWatch();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sluice::net
