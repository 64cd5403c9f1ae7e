#include "sluice/net/task.hpp"

#include "sluice/net/contain.hpp"

namespace sluice::net {
namespace {

// A coroutine that starts at once and frees itself when it ends.
struct Detached {
  // The language calls a promise's members on an object.
  // NOLINTBEGIN(readability-convert-member-functions-to-static)
  struct promise_type {
    Detached get_return_object() { return {}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { log_exception("the end of a task"); }
  };
  // NOLINTEND(readability-convert-member-functions-to-static)
};

// NOLINTNEXTLINE(performance-unnecessary-value-param): the coroutine must own them
Detached run_detached(Task<> task, std::function<void()> when_ended) {
  try {
    co_await std::move(task);
  } catch (...) {
    log_exception("a task");
  }
  if (when_ended) when_ended();
}

}  // namespace

void spawn(Task<> task, std::function<void()> when_ended) {
  run_detached(std::move(task), std::move(when_ended));
}

}  // namespace sluice::net
