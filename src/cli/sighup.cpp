#include "sighup.hpp"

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

void block_sighup() {
  const sigset_t signals = only_hang_up();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

SighupWatcher::SighupWatcher(std::function<void()> on_hang_up)
    : thread_([this, on_hang_up = std::move(on_hang_up)] {
        const sigset_t signals = only_hang_up();
        for (int number = 0; sigwait(&signals, &number) == 0 && !stopping_;) on_hang_up();
      }) {}

SighupWatcher::~SighupWatcher() {
  stopping_ = true;
  pthread_kill(thread_.native_handle(), SIGHUP);
}

}  // namespace sluice::cli
