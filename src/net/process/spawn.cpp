#include "spawn.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <stdexcept>
#include <system_error>

#include "process_builder.hpp"

namespace sluice::net {
namespace {

[[noreturn]] void fail(int error, const std::string& action) {
  throw std::system_error(error, std::generic_category(), action);
}

// The end to read from comes first.
DescriptorPair open_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail(errno, "no pipe");
  return {OwnedDescriptor(ends[0]), OwnedDescriptor(ends[1])};
}

// Connects one of the child's standard streams, and returns Sluice's end and the child's. It is a pipe,
// because Linux cannot open a socket again as /dev/stdin or /dev/stderr.
DescriptorPair connect_stream(int number, ProcessBuilder& builder) {
  DescriptorPair ends = open_pipe();
  if (number == STDIN_FILENO) std::swap(ends[0], ends[1]);
  ::fcntl(ends[0].get(), F_SETFL, O_NONBLOCK);
  builder.set_stream(number, ends[1].get());
  return ends;
}

// Makes the kernel send SIGKILL to the group when either end of the pipe closes, as both do when Sluice
// dies. PR_SET_PDEATHSIG would reach only the child, which is often just a launcher such as npx.
bool kill_group_on_close(const DescriptorPair& pipe, pid_t group) {
  return std::ranges::all_of(pipe, [group](const OwnedDescriptor& end) {
    return ::fcntl(end.get(), F_SETOWN, -group) == 0 && ::fcntl(end.get(), F_SETSIG, SIGKILL) == 0 &&
           ::fcntl(end.get(), F_SETFL, O_ASYNC) == 0;
  });
}

}  // namespace

Spawned spawn_process(const config::Command& command) {
  if (::access(command.folder.c_str(), X_OK) != 0) fail(errno, "its folder " + command.folder.string());
  Spawned child{.kill_pipe = open_pipe()};
  ProcessBuilder builder;
  builder.isolate();
  std::vector<OwnedDescriptor> child_ends;
  for (OwnedDescriptor& stream : child.streams) {
    DescriptorPair ends = connect_stream(static_cast<int>(child_ends.size()), builder);
    stream = std::move(ends[0]);
    child_ends.push_back(std::move(ends[1]));
  }
  child.id = builder.run(command);

  if (kill_group_on_close(child.kill_pipe, child.id))
    child.exit = OwnedDescriptor(static_cast<int>(::syscall(SYS_pidfd_open, child.id, 0)));
  if (child.exit.get() >= 0) return child;
  const int error = errno;
  ::kill(-child.id, SIGKILL);
  ::waitpid(child.id, nullptr, 0);
  fail(error, "cannot watch a child process");
}

}  // namespace sluice::net
