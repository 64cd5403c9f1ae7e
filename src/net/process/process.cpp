#include "sluice/net/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>
#include <tuple>

#include "process_builder.hpp"
#include "sluice/core/scope_exit.hpp"
#include "spawn.hpp"

namespace sluice::net {
namespace {

sigset_t signal_set(std::initializer_list<int> numbers) {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : numbers) sigaddset(&set, number);
  return set;
}

// A terminal sends its signals to the whole foreground group, so the child has its own copy. Only a hang-up
// may go to the session's leader alone. A signal that a process sends to the whole group looks the same as
// one sent to this process, so the child gets it twice.
bool must_pass_on(const siginfo_t& signal, pid_t child) {
  if (signal.si_code == SI_KERNEL) return signal.si_signo == SIGHUP && ::getsid(0) == ::getpid();
  return signal.si_pid != child;
}

bool is_readable_before(int descriptor, TimePoint deadline) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
  pollfd wanted{.fd = descriptor, .events = POLLIN};
  return left > 0 && ::poll(&wanted, 1, static_cast<int>(left)) > 0;
}

}  // namespace

int run_in_foreground(const config::Command& command) {
  // If SIGCHLD were ignored, as a parent may have left it, the child's status would be lost.
  std::ignore = std::signal(SIGCHLD, SIG_DFL);
  const sigset_t handled =
      signal_set({SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGTSTP, SIGWINCH});
  sigset_t before;
  ::pthread_sigmask(SIG_BLOCK, &handled, &before);
  const ScopeExit unblock([&] {
    // A signal that the child has already acted on must not end this process too.
    constexpr timespec no_wait{};
    while (::sigtimedwait(&handled, nullptr, &no_wait) > 0) continue;
    ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  });
  ProcessBuilder builder;
  builder.set_signals(before, signal_set({SIGPIPE, SIGXFSZ}));
  const pid_t child = builder.run(command);

  for (siginfo_t signal{};;) {
    if (::sigwaitinfo(&handled, &signal) < 0) continue;
    int status = 0;
    if (signal.si_signo != SIGCHLD) {
      if (must_pass_on(signal, child)) ::kill(child, signal.si_signo);
    } else if (::waitpid(child, &status, WNOHANG | WUNTRACED) == child) {
      if (!WIFSTOPPED(status)) return status;
      // With no terminal, a SIGSTOP is not job control. Whoever sent it will continue only the child.
      if (WSTOPSIG(status) == SIGSTOP && ::tcgetpgrp(STDIN_FILENO) < 0) continue;
      std::ignore = ::raise(SIGSTOP);
      ::kill(child, SIGCONT);
    }
  }
}

pid_t start_detached(const config::Command& command, const std::filesystem::path& log) {
  const OwnedDescriptor nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  const OwnedDescriptor output(
      ::open(log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600));
  if (output.get() < 0)
    throw std::system_error(errno, std::generic_category(), "cannot write " + log.string());
  ProcessBuilder builder;
  builder.isolate();
  builder.set_stream(STDIN_FILENO, nothing.get());
  builder.set_stream(STDOUT_FILENO, output.get());
  builder.set_stream(STDERR_FILENO, output.get());
  return builder.run(command);
}

std::optional<std::string> output_of(const config::Command& command, Duration timeout,
                                     std::size_t most_bytes) {
  const TimePoint deadline = Clock::now() + timeout;
  config::Command located = command;
  if (located.folder.empty()) located.folder = ".";
  Spawned child = spawn_process(located);
  child.streams[STDIN_FILENO] = {};
  std::string output;
  std::array<char, 16384> block{};
  const int stream = child.streams[STDOUT_FILENO].get();
  ssize_t size = -1;
  while (size != 0 && output.size() <= most_bytes && is_readable_before(stream, deadline)) {
    size = ::read(stream, block.data(), block.size());
    if (size > 0) output.append(block.data(), static_cast<std::size_t>(size));
  }
  if (size != 0 || !is_readable_before(child.exit.get(), deadline)) ::kill(-child.id, SIGKILL);
  int status = -1;
  ::waitpid(child.id, &status, 0);
  if (size != 0 || status != 0) return std::nullopt;
  return output;
}

}  // namespace sluice::net
