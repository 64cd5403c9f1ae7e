#include "run_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <csignal>
#include <system_error>
#include <thread>

#include "sluice/net/contain.hpp"

namespace sluice::cli {

FileLock::FileLock(const std::filesystem::path& file, Mode mode)
    : descriptor_(::open(file.c_str(), O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600)) {
  if (descriptor_ < 0)
    throw std::system_error(errno, std::generic_category(), "cannot open " + file.string());
  while (::flock(descriptor_, mode == Mode::shared ? LOCK_SH : LOCK_EX) != 0 && errno == EINTR) continue;
}

FileLock::~FileLock() {
  ::close(descriptor_);
}

std::filesystem::path runs_lock_in(const std::filesystem::path& data_dir) {
  return data_dir / "runs.lock";
}

void stop_after_last_run(const std::filesystem::path& data_dir) {
  std::thread([file = runs_lock_in(data_dir)] {
    net::contain("waiting for the last run", [&] {
      const FileLock lock(file, FileLock::Mode::exclusive);
      // An agent that has ended leaves no request worth a long drain.
      ::kill(::getpid(), SIGINT);
      for (;;) ::pause();
    });
  }).detach();
}

}  // namespace sluice::cli
