#include "shared_daemon.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "../config_in_use.hpp"
#include "../launch.hpp"
#include "gateway_api.hpp"
#include "sluice/config/small_file.hpp"
#include "sluice/core/text.hpp"
#include "sluice/net/process.hpp"

namespace sluice::cli {
namespace {

// Opening a ledger may include a migration or a crash's recovery.
constexpr Duration longest_start = 120s;

bool is_in_a_repository() {
  std::error_code unreadable;
  for (auto folder = std::filesystem::current_path(); !std::filesystem::exists(folder / ".git", unreadable);
       folder = folder.parent_path()) {
    if (!folder.has_relative_path()) return false;
  }
  return true;
}

// A config can run commands and send keys to any host, and an agent is started in anyone's repository. So the
// file is refused unless git says that it does not track it.
void refuse_repositorys_config(const Common& common, const std::filesystem::path& file) {
  const bool is_named =
      !common.config_file.empty() || !config::variable(common.environment, "SLUICE_CONFIG").empty();
  std::error_code missing;
  if (is_named || !std::filesystem::equivalent(file, "sluice.yaml", missing) || !is_in_a_repository()) return;
  const config::Command git{.program = "git",
                            .arguments = {"-c", "core.fsmonitor=false", "ls-files", "--", "sluice.yaml"},
                            .environment = common.environment};
  const auto tracked = net::find_program(git) ? net::output_of(git, 5s, 4096) : std::nullopt;
  if (tracked && tracked->empty()) return;
  throw UsageError(
      "sluice.yaml may have come with this repository, and a config decides where your keys are sent. If you "
      "trust it, name it with `--config sluice.yaml`. Otherwise name your own config");
}

config::Config read_trusted_config(const Common& common, const ServeOptions& flags) {
  refuse_repositorys_config(common, config_file_of(common));
  return read_config(common, Secrets::not_needed, flags);
}

// False if the folder belongs to another user, such as a system service's.
bool make_own_folder(const std::filesystem::path& folder) {
  std::error_code ignored;
  std::filesystem::create_directories(folder.parent_path(), ignored);
  ::mkdir(folder.c_str(), 0700);
  struct stat status{};
  return ::stat(folder.c_str(), &status) == 0 && status.st_uid == ::geteuid();
}

}  // namespace

SharedDaemon::SharedDaemon(const Common& common, const ServeOptions& flags)
    : config_(read_trusted_config(common, flags)) {
  std::optional<FileLock> start_lock;
  if (make_own_folder(config_.data_dir)) {
    run_lock_.emplace(runs_lock_in(config_.data_dir), FileLock::Mode::shared);
    start_lock.emplace(config_.data_dir / "start.lock", FileLock::Mode::exclusive);
  }
  if (find_running()) {
    check_running(flags);
    return;
  }
  const bool is_served =
      config_.listen.port != 0 && GatewayApi(url(), tls_files(), common.environment).is_serving();
  // A system service's control socket is closed to other users, so it is known only by its address.
  if (is_served && !run_lock_) {
    check_running(flags);
  } else if (is_served) {
    throw UsageError(
        fmt::format("another gateway, with its own config and data, runs at {0}; to use it, give `--url "
                    "{0}`, and to start yours beside it, give `--listen 127.0.0.1:0`",
                    local_origin(config_)));
  } else if (run_lock_) {
    start(common, flags);
  } else {
    throw std::runtime_error(
        fmt::format("no gateway answers at {}, and its data_dir {} is not yours; start its service, or name "
                    "your own config",
                    local_origin(config_), config_.data_dir.string()));
  }
}

config::BaseUrl SharedDaemon::url() const {
  return public_url(local_origin(config_));
}

config::TlsFiles SharedDaemon::tls_files() const {
  return local_tls_files(config_);
}

bool SharedDaemon::find_running() {
  const auto address = address_of_daemon(config_.data_dir);
  if (address) config_.listen = *address;
  return address.has_value();
}

// A run must not go ahead without the restrictions and the cap that it asked for.
void SharedDaemon::check_running(const ServeOptions& flags) const {
  const auto in_use = ask_for_config_in_use(config_.data_dir);
  if (in_use && !config_.file.empty() && !is_same_config(config_.file, *in_use)) {
    throw UsageError(
        fmt::format("the gateway that runs on this data_dir uses {}, not {}; stop it or the runs that "
                    "use it, or give `--url {}` to use it as it is",
                    in_use->file.empty() ? "no config file" : in_use->file, config_.file.string(),
                    local_origin(config_)));
  }
  if (in_use) warn_unless_in_use(config_.file, *in_use);
  if (flags.daily_usd.empty() || (in_use && in_use->daily_usd == Money::parse(flags.daily_usd))) return;
  throw UsageError(
      fmt::format("--daily-usd: a gateway already runs at {}, and was not started with that amount; stop it "
                  "or the runs that use it, or leave the flag out",
                  local_origin(config_)));
}

void SharedDaemon::start(const Common& common, const ServeOptions& flags) {
  config::Command serve{.program = std::filesystem::read_symlink("/proc/self/exe"),
                        .arguments = {"serve", "--for-runs"},
                        .environment = common.environment};
  for (const auto& [flag, value] : {std::pair{"--config", &common.config_file},
                                    {"--listen", &flags.listen},
                                    {"--daily-usd", &flags.daily_usd}}) {
    if (!value->empty()) serve.arguments.push_back(fmt::format("{}={}", flag, *value));
  }
  // It is no part of a service that this command may run under.
  serve.environment.erase("NOTIFY_SOCKET");
  const pid_t daemon = net::start_detached(serve, log_file());

  const TimePoint deadline = Clock::now() + longest_start;
  while (!find_running()) {
    if (::waitpid(daemon, nullptr, WNOHANG) != 0 || Clock::now() > deadline) {
      const auto log = config::read_small_file(log_file());
      throw std::runtime_error("the gateway did not start:\n" + std::string(trim(log ? *log : "")));
    }
    std::this_thread::sleep_for(10ms);
  }
  is_new_ = true;
}

}  // namespace sluice::cli
