#include "sighup_watcher.hpp"

#include <pthread.h>

#include <csignal>

#include "sluice/net/contain.hpp"

namespace sluice::cli {
namespace {

sigset_t sighup_set() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGHUP);
  return signals;
}

}  // namespace

void block_sighup() {
  const sigset_t signals = sighup_set();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

SighupWatcher::SighupWatcher(std::function<void()> on_sighup)
    : thread_([this, on_sighup = std::move(on_sighup)] {
        const sigset_t signals = sighup_set();
        for (int number = 0; sigwait(&signals, &number) == 0 && !stopping_;)
          net::contain("handling SIGHUP", on_sighup);
      }) {}

SighupWatcher::~SighupWatcher() {
  stopping_ = true;
  pthread_kill(thread_.native_handle(), SIGHUP);
}

}  // namespace sluice::cli
