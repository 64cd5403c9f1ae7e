#include "hang_up.hpp"

#include <pthread.h>

#include <csignal>

namespace sluice::cli {
namespace {

sigset_t only_hang_up() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGHUP);
  return signals;
}

}  // namespace

void hold_hang_ups() {
  const sigset_t signals = only_hang_up();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

HangUpWatch::HangUpWatch(std::function<void()> on_hang_up)
    : thread_([this, on_hang_up = std::move(on_hang_up)] {
        const sigset_t signals = only_hang_up();
        for (int number = 0; sigwait(&signals, &number) == 0 && !stopping_;) on_hang_up();
      }) {}

HangUpWatch::~HangUpWatch() {
  stopping_ = true;
  pthread_kill(thread_.native_handle(), SIGHUP);
}

}  // namespace sluice::cli
