
#include <poll.h>
#include <unistd.h>

#include <csignal>

#include "cli/daemon/watchdog.hpp"
#include "sluice/net/loop_group.hpp"
#include "sluice/net/timer.hpp"
#include "support/gateway_test.hpp"

namespace sluice::test {
namespace {

// Stands in for systemd's end of $NOTIFY_SOCKET.
class ServiceManager {
 public:
  explicit ServiceManager(std::string name) : name_(std::move(name)) {
    sockaddr_un address{.sun_family = AF_UNIX};
    name_.copy(address.sun_path, sizeof address.sun_path);
    if (name_.starts_with('@')) address.sun_path[0] = '\0';
    const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + name_.size());
    EXPECT_EQ(::bind(socket_, reinterpret_cast<sockaddr*>(&address), size), 0);
  }
  ServiceManager(const ServiceManager&) = delete;
  ServiceManager& operator=(const ServiceManager&) = delete;
  ~ServiceManager() { ::close(socket_); }

  const std::string& name() const { return name_; }

  // Empty if none comes in time.
  std::string next_message(Duration limit = patience) const {
    pollfd readable{.fd = socket_, .events = POLLIN};
    if (::poll(&readable, 1, static_cast<int>(to_milliseconds(limit))) != 1) return "";
    std::array<char, 4096> message{};
    ::recv(socket_, message.data(), message.size() - 1, 0);
    return message.data();
  }

 private:
  std::string name_;
  int socket_ = ::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
};

class Notify : public GatewayTest {
 protected:
  void start_under(const std::string& socket, Strings variables = {}) {
    variables.push_back("NOTIFY_SOCKET=" + socket);
    start_with("providers: {p: {base_url: \"$A\"}}\nmodels: {a: {provider: p}}", variables);
  }

  ServiceManager systemd{folder.path() / "notify"};
};

// Returns once the loop has run for that long, so that any earlier timer on it has fired.
void let_run(net::Loop& loop, Duration span) {
  const Turnstile elapsed;
  std::optional<net::Timer> timer;
  loop.post([&] {
    timer.emplace(loop, [&] {
      loop.post([&timer, elapsed] {
        timer.reset();
        elapsed.admit();
      });
    });
    timer->set(Clock::now() + span);
  });
  EXPECT_TRUE(elapsed.wait());
}

TEST_F(Notify, ReadyComesOnceItServesAndStoppingAtTheSignal) {
  start_under(systemd.name());
  EXPECT_EQ(systemd.next_message(), "READY=1\nSTATUS=Listening on 127.0.0.1:" + std::to_string(port));
  EXPECT_EQ(get("/readyz").status, 200);
  daemon->signal(SIGTERM);
  EXPECT_EQ(systemd.next_message(), "STOPPING=1\nSTATUS=Finishing open requests");
  EXPECT_EQ(daemon->wait(), 0);
  EXPECT_EQ(systemd.next_message(0s), "");
}

TEST_F(Notify, TheSocketMayBeAbstract) {
  const ServiceManager abstract('@' + folder.path().string());
  start_under(abstract.name());
  EXPECT_TRUE(has(abstract.next_message(), "READY=1\n"));
}

TEST_F(Notify, ADaemonThatCannotStartIsNeverReady) {
  const Finished refused =
      run_sluice({"serve", "--listen", "0.0.0.0:0"}, folder.path(), {"NOTIFY_SOCKET=" + systemd.name()});
  EXPECT_EQ(refused.status, 2);
  EXPECT_EQ(systemd.next_message(0s), "");
}

TEST_F(Notify, AMissingSocketIsOnlyAWarning) {
  start_under(folder.path() / "missing");
  EXPECT_TRUE(daemon->logs("cannot notify systemd"));
  EXPECT_EQ(get("/readyz").status, 200);
}

TEST_F(Notify, AnOverlongSocketNameIsOnlyAWarning) {
  start_under('/' + std::string(200, 'x'));
  EXPECT_TRUE(daemon->logs("at most 107 bytes"));
  EXPECT_EQ(get("/readyz").status, 200);
}

TEST_F(Notify, TheDaemonPingsWhenAsked) {
  start_under(systemd.name(), {"WATCHDOG_USEC=300000"});
  EXPECT_TRUE(has(systemd.next_message(), "READY=1\n"));
  for (int ping = 0; ping < 3; ++ping) EXPECT_EQ(systemd.next_message(), "WATCHDOG=1");
}

TEST_F(Notify, AReloadEndsInReadyEvenIfItIsRefused) {
  start_under(systemd.name());
  const std::string ready = systemd.next_message();
  EXPECT_FALSE(reload_with("providers: ["));
  EXPECT_TRUE(has(systemd.next_message(), "RELOADING=1\n"));
  EXPECT_EQ(systemd.next_message(), ready);
}

TEST_F(Notify, AReloadCarriesTheMonotonicTime) {
  const cli::Notifier notifier({{"NOTIFY_SOCKET", systemd.name()}});
  const auto now = [] {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1'000'000 + time.tv_nsec / 1000;
  };
  const std::int64_t before = now();
  notifier.reloading();
  const std::string message = systemd.next_message();
  const auto fields = split_list(message, '\n');
  EXPECT_EQ(fields.at(0), "RELOADING=1");
  const auto stamp = split_list(fields.at(1), '=');
  EXPECT_EQ(stamp.at(0), "MONOTONIC_USEC");
  EXPECT_GE(parse_integer(stamp.at(1)), before);
  EXPECT_LE(parse_integer(stamp.at(1)), now());

  notifier.ready("one line\nSTOPPING=1");
  EXPECT_EQ(systemd.next_message(), "READY=1\nSTATUS=one line");
}

TEST_F(Notify, OneStuckLoopSilencesTheWatchdog) {
  const config::Environment environment{{"NOTIFY_SOCKET", systemd.name()},
                                        {"WATCHDOG_USEC", "3000"},
                                        {"WATCHDOG_PID", std::to_string(getpid())}};
  const cli::Notifier notifier(environment);
  net::LoopGroup loops(3);
  const cli::Watchdog watchdog(environment, loops, notifier);
  const Turnstile release;
  loops[1].post([release] { release.wait(); });
  const std::jthread runner([&] { loops.run(); });

  let_run(loops[0], 50ms);
  EXPECT_EQ(systemd.next_message(0s), "");
  release.admit();
  EXPECT_EQ(systemd.next_message(), "WATCHDOG=1");
  loops.stop();
}

TEST_F(Notify, AWatchdogThatWasNotAskedForIsSilent) {
  const cli::Notifier notifier({{"NOTIFY_SOCKET", systemd.name()}});
  net::LoopGroup loops(1);
  const cli::Watchdog unasked({}, loops, notifier);
  const cli::Watchdog turned_off({{"WATCHDOG_USEC", "0"}}, loops, notifier);
  const cli::Watchdog of_the_parent({{"WATCHDOG_USEC", "3000"}, {"WATCHDOG_PID", std::to_string(getppid())}},
                                    loops, notifier);
  const std::jthread runner([&] { loops.run(); });

  let_run(loops[0], 50ms);
  EXPECT_EQ(systemd.next_message(0s), "");
  loops.stop();
}

}  // namespace
}  // namespace sluice::test
