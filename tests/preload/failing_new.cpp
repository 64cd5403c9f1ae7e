#include <dlfcn.h>
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <new>

// Preloaded into the daemon, to make one chosen allocation on its event loops fail. The test shares a
// countdown with it through the file "countdown" in the daemon's folder; the allocation that takes it from 1
// to 0 fails.
namespace {

thread_local bool is_event_loop = false;

std::atomic<std::int64_t>& countdown() {
  using Countdown = std::atomic<std::int64_t>;
  static void* const shared = mmap(nullptr, sizeof(Countdown), PROT_READ | PROT_WRITE, MAP_SHARED,
                                   open("countdown", O_RDWR | O_CLOEXEC), 0);
  return *static_cast<Countdown*>(shared);
}

}  // namespace

// Only an event loop calls this.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int epoll_wait(int epoll, epoll_event* events, int most, int timeout) {
  static const auto real = reinterpret_cast<decltype(&epoll_wait)>(dlsym(RTLD_NEXT, "epoll_wait"));
  is_event_loop = true;
  return real(epoll, events, most, timeout);
}

void* operator new(std::size_t size) {
  using New = void* (*)(std::size_t);
  static const auto real = reinterpret_cast<New>(dlsym(RTLD_NEXT, "_Znwm"));
  if (is_event_loop && countdown()-- == 1) throw std::bad_alloc();
  return real(size);
}
