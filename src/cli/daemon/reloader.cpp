#include "reloader.hpp"

#include "process.hpp"
#include "sluice/config/restart.hpp"
#include "sluice/core/text.hpp"

namespace sluice::cli {

using telemetry::Level;
using telemetry::Line;

Reloader::Reloader(Common common, std::string listen, config::Config started_with,
                   std::optional<config::HostPort> demo, gateway::Gateway& gateway, net::Server& server)
    : common_(std::move(common)),
      listen_(std::move(listen)),
      started_with_(std::move(started_with)),
      demo_(std::move(demo)),
      gateway_(gateway),
      server_(server) {
  common_.config_file = started_with_.file;
}

void Reloader::reload() {
  if (started_with_.file.empty()) {
    Line(Level::info, "nothing to reload: Sluice was started with no config file")
        .add("fix", "restart it to use one");
    return;
  }
  try {
    load_and_swap();
  } catch (const std::exception& error) {
    gateway_.note_failed_reload();
    Line(Level::error, "reload refused: the old config stays in force").add("cause", error.what());
  }
}

void Reloader::load_and_swap() {
  const auto next = std::make_shared<config::Config>(load_config(common_, Secrets::needed, listen_));
  const auto unapplied = config::keep_startup_settings(started_with_, *next);
  if (next->catalogue.providers().empty()) {
    if (!demo_)
      throw UsageError("no provider would be left; set a provider's key, or restart to serve `demo`");
    config::add_demo_model(*next, *demo_);
  }
  check_exposure(*next, !next->keys.empty() || gateway_.has_issued_keys());
  auto tls = listener_tls(*next);

  gateway_.reload(next);
  server_.use_tls(std::move(tls));
  telemetry::set_log_level(level_of(next->log));

  for (const std::string& warning : next->warnings) Line(Level::warn, warning).add("from", "config");
  if (!unapplied.empty())
    Line(Level::warn, "some changes take effect only after a restart").add("settings", join(unapplied));
  Line(Level::info, "config reloaded").add("file", next->file.string());
}

}  // namespace sluice::cli
