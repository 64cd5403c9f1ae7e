#include <fmt/format.h>

#include <iostream>

#include "../agent/run_lock.hpp"
#include "../commands.hpp"
#include "../control_socket.hpp"
#include "../launch.hpp"
#include "../ledger/ledger.hpp"
#include "control_router.hpp"
#include "demo_provider.hpp"
#include "listener.hpp"
#include "notifier.hpp"
#include "process.hpp"
#include "reloader.hpp"
#include "sighup_watcher.hpp"
#include "sluice/core/scope_exit.hpp"
#include "sluice/core/text.hpp"
#include "sluice/gateway/gateway.hpp"
#include "sluice/mock/simulator.hpp"
#include "sluice/net/heap.hpp"
#include "sluice/net/loop_group.hpp"
#include "sluice/routing/plan.hpp"
#include "sluice/store/replicator.hpp"
#include "watchdog.hpp"

namespace sluice::cli {
namespace {

// Where the next process will serve this address, a request that is already on its way is still answered.
constexpr Duration idle_grace_at_restart = 1s;

void print_welcome(const config::Config& config, bool requires_key, bool is_demo) {
  const std::string scheme = config.tls ? "https://" : "http://";
  const auto models = routing::usable_names(config, nullptr);
  std::string text =
      fmt::format("Sluice is listening on {}\nConfig: {}\nModels: {}\n\n", scheme + config.listen.str(),
                  config.file.empty() ? "none, so the built-in catalogue" : config.file.string(),
                  models.empty() ? "whatever a provider's `unlisted` matches" : join(models));
  if (const auto daily = config.gateway.limits.daily_usd)
    text.insert(text.size() - 1, "Daily budget: " + daily->display() + '\n');
  if (is_demo) {
    text += fmt::format(
        "No provider key was found, so Sluice serves only `demo`, a simulated model.\n"
        "For real models, list providers in a sluice.yaml, or set one of these and start it again:\n  {}\n\n",
        join(config::builtin_key_variables()));
  }
  text += fmt::format(
      "In Cline or Roo Code, choose the provider \"OpenAI Compatible\" and enter:\n"
      "  Base URL  {0}/v1\n  API key   {1}\n  Model ID  {2}\n"
      "For any client's exact settings, run `sluice connect CLIENT`:\n  {3}\n"
      "A terminal agent needs no settings: start it with `sluice run CLIENT`.\n\n"
      "The dashboard is at {0}/{4}\n",
      local_origin(config), requires_key ? "your Sluice key" : "any text",
      models.empty() ? "the model's name" : models.front(), join(client_names()),
      config.sign_on ? " (people sign in there)"
      : requires_key ? " (it asks for a key with the scope admin)"
                     : "");
  std::cout << text << std::flush;
  std::cout.clear();  // standard output may be closed, which is no error for a daemon
}

// If a new node cannot read the cluster's keys, its config is not at fault. It exits with 1 rather than 2, so
// that its supervisor starts it again.
void check_node_exposure(const config::Config& config, bool has_keys, const store::Replicator* replicator) {
  try {
    check_exposure(config, has_keys);
  } catch (const UsageError&) {
    const auto error = replicator != nullptr ? replicator->error() : std::nullopt;
    if (!error) throw;
    throw std::runtime_error(fmt::format("this node knows no key yet, so it will not listen on {}. {}",
                                         config.listen.str(), *error));
  }
}

}  // namespace

void serve(const Common& common, const ServeOptions& flags) {
  block_sighup();
  config::Fingerprint fingerprint = config::fingerprint_of(config_file_of(common));
  const auto config = std::make_shared<config::Config>(read_config(common, Secrets::needed, flags));
  check_postgres(*config);
  prepare_process();
  const telemetry::Logging logging = start_logging(config->log);
  for (const std::string& warning : config->warnings)
    telemetry::Line(telemetry::Level::warn, warning).add("from", "config");

  store::Ledger ledger({.data_dir = config->data_dir,
                        .calendar = config->calendar,
                        .retention = config->ledger.retention,
                        .postgres = postgres_url(*config)});
  net::LoopGroup loops(config->threads.value_or(available_cores()));

  std::optional<DemoProvider> demo;
  std::optional<config::HostPort> demo_address;
  if (config->catalogue.providers().empty()) {
    demo_address = demo.emplace(loops, config->server).address();
    config::add_demo_model(*config, *demo_address);
  }

  gateway::Gateway gateway(config, loops, ledger);
  // The replicator's thread calls the gateway, so it must stop doing so before the gateway is destroyed.
  const ScopeExit detach_gateway([&] {
    if (ledger.replicator() != nullptr) ledger.replicator()->detach_clients();
  });
  check_node_exposure(*config, gateway.requires_key(), ledger.replicator());
  net::Server server(loops, config->server,
                     [&](net::Exchange& exchange) { return gateway.handle(exchange); });
  server.use_tls(listener_tls(*config));
  Reloader reloader({common, flags, *config, std::move(fingerprint), demo_address}, gateway, server, ledger);
  const Notifier systemd(common.environment);
  const Listener listener = start_listening(server, *config, common.environment, systemd);
  config->listen = listener.address;
  const ControlSocket control_socket(config->data_dir);
  ControlRouter control_router(describe_launch(*config), reloader, gateway);
  net::Server control(loops, {}, [&](net::Exchange& exchange) { return control_router.handle(exchange); });
  control.listen_on_path(control_socket.path());
  const Watchdog watchdog(common.environment, loops, systemd);
  const std::string status = "Listening on " + config->listen.str();
  const SighupWatcher sighup_watcher([&] {
    systemd.reloading();
    reloader.reload("signal");
    systemd.ready(status);
  });

  std::vector<net::Server*> servers{&server};
  if (demo) servers.push_back(&demo->server());
  servers.push_back(&control);

  // Reading the config and the catalogue leaves much of the heap free.
  net::trim_heap();
  run_until_signalled(loops, {.servers = std::move(servers),
                              .drain_timeout = config->server.drain_timeout,
                              .idle_grace = listener.outlives_process ? idle_grace_at_restart : 0s,
                              .when_ready =
                                  [&] {
                                    print_welcome(*config, gateway.requires_key(), demo.has_value());
                                    systemd.ready(status);
                                    if (flags.is_for_runs) stop_after_last_run(config->data_dir);
                                  },
                              .when_stopping =
                                  [&] {
                                    systemd.stopping();
                                    gateway.begin_drain();
                                  }});
}

void run_mock(const Common& common, const std::string& listen, const std::string& script_file) {
  auto script = script_file.empty() ? mock::Script{} : mock::load_script(script_file, common.environment);
  if (!script) throw UsageError(join(script.error(), "\n"));
  prepare_process();
  const telemetry::Logging logging = start_logging({});
  net::LoopGroup loops(available_cores());
  mock::Simulator simulator(std::move(*script));
  net::Server server(loops, {}, [&](net::Exchange& exchange) { return simulator.handle(exchange); });
  const config::HostPort address = server.listen(listen_address(listen.empty() ? "8788" : listen));
  run_until_signalled(loops, {.servers = {&server}, .when_ready = [&] {
                                std::cout << "The simulated provider is listening on http://" << address.str()
                                          << '\n'
                                          << std::flush;
                              }});
}

}  // namespace sluice::cli
