#include "support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "sluice/core/text.hpp"

namespace sluice::test {
namespace {

std::vector<char*> pointers_to(Strings& strings) {
  std::vector<char*> pointers;
  for (auto& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

Process::Process(const Strings& arguments, const std::filesystem::path& folder, Strings variables,
                 int passed_descriptor) {
  Strings command{SLUICE_BINARY};
  if (passed_descriptor >= 0)
    command.insert(command.begin(), {"/bin/sh", "-c", R"(LISTEN_FDS=1 LISTEN_PID=$$ exec "$@")", "sh"});
  command.insert(command.end(), arguments.begin(), arguments.end());
  variables.push_back("HOME=" + folder.string());

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  std::array<std::array<int, 2>, 2> pipes{};
  for (std::size_t stream = 0; stream < pipes.size(); ++stream) {
    if (pipe2(pipes[stream].data(), O_CLOEXEC) != 0) throw std::runtime_error("no pipe");
    posix_spawn_file_actions_adddup2(&actions, pipes[stream][1], STDOUT_FILENO + static_cast<int>(stream));
  }
  if (passed_descriptor >= 0) posix_spawn_file_actions_adddup2(&actions, passed_descriptor, 3);
  const int error = posix_spawn(&id_, command.front().c_str(), &actions, nullptr, pointers_to(command).data(),
                                pointers_to(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::runtime_error("cannot start " SLUICE_BINARY);
  for (std::size_t stream = 0; stream < pipes.size(); ++stream) {
    ::close(pipes[stream][1]);
    collectors_.emplace_back([this, stream, descriptor = pipes[stream][0]] { collect(stream, descriptor); });
  }
}

Process::~Process() {
  signal(SIGKILL);
  wait();
}

void Process::collect(std::size_t stream, int descriptor) {
  std::array<char, 65536> block;
  for (bool open = true; open;) {
    const ssize_t count = ::read(descriptor, block.data(), block.size());
    open = count > 0;
    const std::scoped_lock lock(mutex_);
    if (open) texts_[stream].append(block.data(), static_cast<std::size_t>(count));
    ended_[stream] = !open;
    changed_.notify_all();
  }
  ::close(descriptor);
}

std::string Process::text_of(std::size_t stream) {
  const std::scoped_lock lock(mutex_);
  return texts_[stream];
}

testing::AssertionResult Process::wait_for(std::size_t stream, std::string_view text, std::size_t times) {
  std::unique_lock lock(mutex_);
  const auto is_there = [&] { return occurrences(texts_[stream], text) >= times; };
  changed_.wait_for(lock, patience, [&] { return is_there() || (ended_[0] && ended_[1]); });
  if (is_there()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no \"" << text << "\" in:\n" << texts_[0] << texts_[1];
}

std::uint16_t Process::port() {
  if (const auto printed = prints("\n"); !printed) throw std::runtime_error(printed.message());
  const std::string line = out().substr(0, out().find('\n'));
  return static_cast<std::uint16_t>(std::stoi(line.substr(line.rfind(':') + 1)));
}

void Process::signal(int number) const {
  if (!was_awaited()) ::kill(id_, number);
}

int Process::wait() {
  if (was_awaited()) return status_;
  {
    std::unique_lock lock(mutex_);
    if (!changed_.wait_for(lock, patience, [&] { return ended_[0] && ended_[1]; })) signal(SIGKILL);
  }
  int status = 0;
  ::waitpid(id_, &status, 0);
  collectors_.clear();
  // A process goes on after a data race, and its status says nothing of that if it is then killed.
  if (contains(log(), "Sanitizer:")) ADD_FAILURE() << log();
  status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  return status_;
}

Finished run_sluice(const Strings& arguments, const std::filesystem::path& folder, const Strings& variables) {
  Process process(arguments, folder, variables);
  const int status = process.wait();
  return {status, process.out(), process.log()};
}

}  // namespace sluice::test
