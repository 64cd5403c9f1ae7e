#include "sluice/net/loop.hpp"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>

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

struct Timer::State : std::enable_shared_from_this<State> {
  State(Loop& loop, std::function<void()> callback) : timer(loop.core().io), on_due(std::move(callback)) {}

  void arm() {
    armed_for = never;  // stays so if async_wait throws, and the next set() tries again
    timer.expires_at(due);
    timer.async_wait([self = shared_from_this()](boost::system::error_code aborted) {
      if (!aborted) self->on_expiry();
    });
    armed_for = due;
  }

  void on_expiry() {
    armed_for = never;
    if (due == never) return;
    if (due > Clock::now()) {
      arm();
      return;
    }
    due = never;
    on_due();
  }

  asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor> timer;
  std::function<void()> on_due;
  TimePoint due = never;
  TimePoint armed_for = never;  // never later than `due`
};

Timer::Timer(Loop& loop, std::function<void()> on_due)
    : state_(std::make_shared<State>(loop, std::move(on_due))) {}

// NOLINTNEXTLINE(bugprone-exception-escape): cancelling a timer cannot fail
Timer::~Timer() {
  state_->due = never;
  state_->timer.cancel();
}

void Timer::set(TimePoint due) {
  state_->due = due;
  if (due < state_->armed_for) state_->arm();
}

bool Timer::is_set() const {
  return state_->due != never;
}

struct SignalWatch::State {
  // Asio refuses a signal set on a loop without locks, so signals have a small loop of their own.
  asio::io_context io{1};
  asio::signal_set signals{io};
  std::function<void(int)> forward;
  std::jthread thread;

  void await_signal() {
    signals.async_wait([this](boost::system::error_code aborted, int number) {
      if (aborted) return;
      contain("handling a signal", [&] { forward(number); });
      await_signal();
    });
  }
};

SignalWatch::SignalWatch(Loop& loop, std::initializer_list<int> signals, std::function<void(int)> on_signal)
    : state_(std::make_unique<State>()) {
  for (const int number : signals) state_->signals.add(number);
  state_->forward = [&loop, on_signal = std::move(on_signal)](int number) {
    loop.post([on_signal, number] { on_signal(number); });
  };
  state_->await_signal();
  state_->thread = std::jthread([&io = state_->io] { io.run(); });
}

SignalWatch::~SignalWatch() {
  state_->io.stop();
}

}  // namespace sluice::net
