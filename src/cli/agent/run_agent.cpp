#include "run_agent.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <iostream>
#include <tuple>

#include "../connect/clients.hpp"
#include "../launch.hpp"
#include "../temporary_folder.hpp"
#include "agent_environment.hpp"
#include "gateway_api.hpp"
#include "shared_daemon.hpp"
#include "sluice/core/random.hpp"
#include "sluice/core/text.hpp"
#include "sluice/dialect/request.hpp"
#include "sluice/net/process.hpp"

namespace sluice::cli {
namespace {

// As in a shell.
constexpr int exit_not_found = 127;
constexpr int exit_by_signal = 128;

// Standard output is the agent's.
void tell(const std::string& text) {
  std::cerr << "sluice: " + text + '\n';
}

const Client& agent_named(const std::string& name) {
  const Client* const client = find_client(name);
  if (name.empty()) throw UsageError("name an agent: " + join(agent_names()));
  if (client == nullptr) {
    throw UsageError(fmt::format(R"(unknown agent "{}"; the closest is {}. Sluice can start: {})",
                                 printable(name, 80), join(closest(name, agent_names(), 1)),
                                 join(agent_names())));
  }
  if (client->prepare_launch == nullptr) {
    throw UsageError(fmt::format("{} is not a terminal agent; `sluice connect {}` prints its settings",
                                 client->name, client->name));
  }
  return *client;
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string describe_totals(const gateway::RunFigures& totals) {
  if (totals.requests == 0) return "no request of this run reached Sluice";
  std::string text =
      fmt::format("this run cost {} in {}", totals.cost.display(), counted(totals.requests, "request"));
  if (totals.saved >= Money()) {
    text += ", and Sluice saved " + totals.saved.display();
  } else {
    text += fmt::format(", which is {} more than without Sluice's caching and routing",
                        (Money() - totals.saved).display());
  }
  if (totals.failed > 0) text += fmt::format("; {} failed", totals.failed);
  if (totals.estimated > 0) text += fmt::format("; {} had an estimated cost", totals.estimated);
  if (totals.unpriced > 0)
    text += fmt::format("; {} had no price, so the real cost is higher", totals.unpriced);
  return text;
}

// These three return the agent's status, as wait(2) gives it.
int run_with_settings(const Client& client, const Connection& to, config::Command command,
                      const std::string& key, const std::vector<std::string>& arguments) {
  const TemporaryFolder folder;
  AgentLaunch launch(std::move(command), key.empty() ? std::string(dummy_key) : key, folder.path());
  client.prepare_launch(to, launch);
  command = launch.command();
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  for (;;) {
    const int status = net::run_in_foreground(command);
    if (!WIFEXITED(status) || WEXITSTATUS(status) != launch.restart_status()) return status;
  }
}

int run_through(const GatewayApi& gateway, const Client& client, config::Command command,
                const AgentOptions& options) {
  Connection to = gateway.connection(options.model);
  tell(fmt::format("{} uses the model {} through {}", client.title, to.model().name, to.origin));
  if (to.models.size() == 1 && to.model().name == "demo")
    tell("that model is simulated; for real ones, set a provider's key, such as ANTHROPIC_API_KEY");
  if (to.is_local) exempt_from_proxy(gateway.host(), command.environment);
  const std::string run = random_id("");
  to.origin += std::string(dialect::run_prefix) + run;

  const int status = run_with_settings(client, to, std::move(command), gateway.key(), options.arguments);

  try {
    tell(describe_totals(gateway.final_totals(run)));
  } catch (const std::exception& error) {
    tell(fmt::format("this run's cost is not known: {}", error.what()));
  }
  return status;
}

int run_and_report(const Common& common, const Client& client, const AgentOptions& options) {
  // With --url no config is read, since the command runs in any project's folder.
  std::optional<SharedDaemon> daemon;
  if (options.url.empty()) daemon.emplace(common, options.daemon);
  if (daemon && daemon->is_new())
    tell(fmt::format("started the gateway, which logs to {}", daemon->log_file().string()));
  const GatewayApi gateway(daemon ? daemon->url() : public_url(options.url),
                           daemon ? daemon->tls_files() : config::TlsFiles{}, common.environment);

  config::Command command{.program = std::string(client.program), .environment = common.environment};
  if (has_subscription(client, common.environment)) {
    tell(
        fmt::format("warning: {} is signed in to a subscription, which this run does not use; its requests "
                    "are billed to the providers' API keys",
                    client.title));
  }
  const auto removed = remove_provider_keys(command.environment, daemon ? &daemon->config() : nullptr);
  if (!removed.empty()) tell("kept out of the agent's environment: " + join(removed));
  return run_through(gateway, client, std::move(command), options);
}

}  // namespace

std::vector<std::string> agent_names() {
  std::vector<std::string> names;
  for (const Client& client : known_clients()) {
    if (client.prepare_launch != nullptr) names.emplace_back(client.name);
  }
  return names;
}

int run_agent(const Common& common, const AgentOptions& options) {
  const Client& client = agent_named(options.client);
  if (!net::find_program({.program = std::string(client.program), .environment = common.environment})) {
    tell(fmt::format("`{}` is not in your PATH; install {}{}", client.program, client.title,
                     client.npm_package.empty()
                         ? ""
                         : fmt::format(", such as with `npm install -g {}`", client.npm_package)));
    return exit_not_found;
  }
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  const int status = run_and_report(common, client, options);
  if (!WIFSIGNALED(status)) return WEXITSTATUS(status);

  // A shell stops its loop or script only if the command died of the interrupt.
  constexpr rlimit no_core_file{};
  ::setrlimit(RLIMIT_CORE, &no_core_file);
  std::ignore = std::signal(WTERMSIG(status), SIG_DFL);
  std::ignore = std::raise(WTERMSIG(status));
  return exit_by_signal + WTERMSIG(status);
}

}  // namespace sluice::cli
