#include "sluice/net/loop.hpp"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>

#include "loop_core.hpp"
#include "sluice/net/contain.hpp"

namespace sluice::net {

namespace asio = boost::asio;

Loop::Loop(std::size_t index) : index_(index), core_(std::make_unique<Core>()) {
  core_->handle->loop = this;
}

Loop::~Loop() {
  const std::scoped_lock lock(core_->handle->mutex);
  core_->handle->loop = nullptr;
}

void Loop::run() {
  const auto keep_running = asio::make_work_guard(core_->io);
  // An exception ends only the callback that threw it. Asio resumes with the next one.
  for (bool has_stopped = false; !has_stopped;)
    has_stopped = contain("a callback", [this] { core_->io.run(); });
}

void Loop::stop() {
  core_->io.stop();
}

void Loop::post(std::function<void()> work) {
  asio::post(core_->io, std::move(work));
}

std::function<void()> Loop::remote(std::function<void()> work) {
  // The work is shared so that a call need not copy it.
  return [handle = core_->handle, shared = std::make_shared<std::function<void()>>(std::move(work))] {
    const std::scoped_lock lock(handle->mutex);
    if (handle->loop == nullptr) return;
    contain("waking an event loop", [&] { asio::post(handle->loop->core().io, [shared] { (*shared)(); }); });
  };
}

std::span<char> Loop::scratch() {
  return *core_->scratch;
}

}  // namespace sluice::net
