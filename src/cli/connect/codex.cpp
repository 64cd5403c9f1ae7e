#include <fmt/format.h>

#include <algorithm>

#include "clients.hpp"
#include "sluice/core/text.hpp"
#include "sluice/net/process.hpp"
#include "sluice/wire/json_document.hpp"
#include "sluice/wire/splice.hpp"

namespace sluice::cli::clients {
namespace {

// An entry of Codex's list of models holds the whole system prompt, so only Codex itself can supply one.
std::string own_catalogue(const AgentLaunch& launch) {
  constexpr std::size_t largest_catalogue = std::size_t{16} << 20;
  config::Command command = launch.command();
  command.arguments = {"debug", "models", "--bundled"};
  return net::output_of(command, 5s, largest_catalogue).value_or("");
}

std::string catalogue_entry(wire::Json pattern, const OfferedModel& model, std::size_t position) {
  wire::Splice splice(pattern);
  splice.set(pattern, "priority", std::to_string(position));
  splice.set(pattern, "visibility", R"("list")");
  splice.set(pattern, "upgrade", "null");
  if (pattern["slug"].is(model.name)) return splice.apply().str();
  splice.set(pattern, "slug", quote(model.name));
  splice.set(pattern, "display_name", quote(model.name));
  splice.set(pattern, "description", R"("Through Sluice")");
  splice.set(pattern, "service_tiers", "[]");
  splice.set(pattern, "additional_speed_tiers", "[]");
  if (model.context_window) {
    splice.set(pattern, "context_window", std::to_string(*model.context_window));
    splice.set(pattern, "max_context_window", std::to_string(*model.context_window));
  }
  return splice.apply().str();
}

// Sluice's models, for Codex's /model. One that Codex does not know borrows the entry of Codex's last listed
// model, which asks the least of a model. The model to start with does not: it keeps the prompt that Codex
// has for unknown models.
std::string catalogue_for(const Connection& to, const std::string& own) {
  constexpr std::size_t most_listed = 100;
  const auto document = wire::JsonDocument::scan(own);
  const wire::Json known = document ? document->root()["models"] : wire::Json();
  wire::Json plainest;
  for (const wire::Json entry : known) {
    if (entry["visibility"].is("list")) plainest = entry;
  }
  if (!plainest) return "";
  std::vector<std::string> entries;
  for (const OfferedModel& model : to.first_models(most_listed)) {
    const auto entry =
        std::ranges::find_if(known, [&](wire::Json one) { return one["slug"].is(model.name); });
    if (entry == known.end() && &model == &to.model()) continue;
    entries.push_back(catalogue_entry(entry == known.end() ? plainest : *entry, model, entries.size()));
  }
  return entries.empty() ? "" : R"({"models":[)" + join(entries, ",") + "]}";
}

}  // namespace

void launch_codex(const Connection& to, AgentLaunch& launch) {
  const std::string catalogue = catalogue_for(to, own_catalogue(launch));
  const auto set = [&](std::string_view name, std::string_view toml) {
    launch.add_arguments({"-c", fmt::format("{}={}", name, toml)});
  };
  set("model_provider", literal("sluice"));
  set("model", literal(to.model().name));
  if (const auto window = to.model().context_window) set("model_context_window", std::to_string(*window));
  if (!catalogue.empty()) set("model_catalog_json", literal(launch.write_file("models.json", catalogue)));
  set("model_providers.sluice.name", literal("Sluice"));
  set("model_providers.sluice.base_url", literal(to.api_url()));
  set("model_providers.sluice.wire_api", literal("responses"));
  set("model_providers.sluice.env_key", literal(key_variable));
  if (!to.has_tools) return;
  set("mcp_servers.sluice.url", literal(to.mcp_url()));
  set("mcp_servers.sluice.bearer_token_env_var", literal(key_variable));
}

// In TOML, a key that follows a table belongs to it. So the keys go at the file's top, the tables at its end.
void codex(const Connection& to, Instructions& out) {
  const auto key_line = [&](std::string_view setting) {
    return to.needs_key ? fmt::format("{} = {}\n", setting, literal(key_variable)) : "";
  };
  std::string keys = fmt::format("model_provider = \"sluice\"\nmodel = {}\n", literal(to.model().name));
  if (const auto window = to.model().context_window)
    keys += fmt::format("model_context_window = {}\n", *window);
  out.step("Put at the top of ~/.codex/config.toml, in place of any such lines:", keys);

  std::string tables = fmt::format(R"([model_providers.sluice]
name = "Sluice"
base_url = {}
wire_api = "responses"
{})",
                                   literal(to.api_url()), key_line("env_key"));
  if (to.has_tools) {
    tables += fmt::format("\n[mcp_servers.sluice]\nurl = {}\n{}", literal(to.mcp_url()),
                          key_line("bearer_token_env_var"));
  }
  out.step("Put at the end of ~/.codex/config.toml, then start codex:", tables);
}

}  // namespace sluice::cli::clients
