#include <fmt/format.h>

#include <iostream>

#include "../launch.hpp"
#include "../shell.hpp"
#include "clients.hpp"
#include "sluice/core/text.hpp"

namespace sluice::cli {
namespace {

void add_key_step(const Common& common, const Client& client, const Connection& to, Instructions& out) {
  const std::string create =
      fmt::format("keys create {}{}", client.name, to.has_tools ? " --scopes inference,mcp" : "");
  out.step(
      fmt::format("Run this on Sluice's machine for a key{}, and keep it: it is shown once. If you have one, "
                  "put it in {} instead.",
                  to.has_tools ? " (tools need the scope mcp)" : "", key_variable),
      fmt::format("export {0}=\"$({1})\"\necho \"${0}\"\n", key_variable, sluice_command(common, create)));
}

void add_other_models(const Connection& to, Instructions& out) {
  std::vector<std::string> others;
  for (const OfferedModel& model : std::span(to.models).subspan(1)) others.push_back(model.name);
  if (!others.empty()) out.note("Other models, for --model: " + join(others));
}

}  // namespace

void connect(const Common& common, const ConnectOptions& options) {
  const Client* const client = find_client(options.client);
  if (client == nullptr) throw UsageError("name a client: " + join(client_names()));
  config::Config config = load_launched_config(common);
  const bool is_demo = config.catalogue.providers().empty();
  if (is_demo) config::add_demo_model(config, {});
  Connection to = connection_to(config, options);
  to.needs_key |= client->calls_from_the_internet;
  if (to.is_local) warn_of_proxied_clients(config);

  Instructions out;
  out.note(fmt::format("{}, through Sluice at {}", client->title, to.origin));
  if (is_demo) out.note("No provider key was found, so the only model is a simulated one.");
  if (to.is_local && options.url.empty() && (config.tls || !config::is_loopback(config.listen.host)))
    out.note(
        "For another machine, or to match a certificate's name, give this command that address as --url.");
  if (to.needs_key) add_key_step(common, *client, to, out);
  client->write_settings(to, out);
  if (client->prepare_launch != nullptr)
    out.note(
        fmt::format("Or change no setting, and start {} with: sluice run {}", client->program, client->name));
  add_other_models(to, out);
  std::cout << out.text();
}

}  // namespace sluice::cli
