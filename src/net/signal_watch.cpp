#include "sluice/net/signal_watch.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include <thread>

#include "sluice/net/contain.hpp"

namespace sluice::net {

struct SignalWatch::State {
  // Asio refuses a signal set on a loop without locks, so signals have a small loop of their own.
  boost::asio::io_context io{1};
  boost::asio::signal_set signals{io};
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
