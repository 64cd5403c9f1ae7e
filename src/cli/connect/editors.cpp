#include <fmt/format.h>

#include <algorithm>

#include "../shell.hpp"
#include "clients.hpp"
#include "sluice/core/json_value.hpp"
#include "sluice/core/text.hpp"

namespace sluice::cli::clients {
namespace {

std::string number_or_blank(std::optional<Tokens> tokens) {
  return tokens ? std::to_string(*tokens) : "";
}

// Cline's panel, which Roo Code and its forks inherited.
void add_provider_form(const Connection& to, std::string_view where, Instructions& out) {
  out.form(where, {{"API Provider", "OpenAI Compatible"},
                   {"Base URL", to.api_url()},
                   {"API Key", key_to_type(to)},
                   {"Model ID", to.model().name},
                   {"Context Window Size", number_or_blank(to.model().context_window)}});
  out.note(fmt::format(
      "Or choose the provider LiteLLM, with the Base URL {} and the same key: it then learns every "
      "model's window and price from Sluice.",
      to.origin));
}

// `type` is the client's word for Streamable HTTP; empty if it needs none.
void add_mcp_json(const Connection& to, std::string_view where, std::string_view type, Instructions& out) {
  if (!to.has_tools) return;
  std::string members = type.empty() ? "" : fmt::format(R"("type": "{}", )", type);
  members += R"("url": )" + literal(to.mcp_url()) + key_headers(to, key_to_type(to));
  out.step(where, fmt::format(R"({{
  "mcpServers": {{
    "sluice": {{{}}}
  }}
}}
)",
                              members));
}

// `key` is escaped.
std::string continue_config(const Connection& to, const std::string& key) {
  const OfferedModel& model = to.model();
  std::string yaml =
      fmt::format(R"(name: Sluice
version: 1.0.0
schema: v1
models:
  - name: {0}
    provider: openai
    model: {0}
    apiBase: {1}
    apiKey: "{2}"
    capabilities: [tool_use{3}]
)",
                  literal(model.name), literal(to.api_url()), key, model.takes_images ? ", image_input" : "");
  if (model.context_window)
    yaml += fmt::format("    defaultCompletionOptions: {{contextLength: {}}}\n", *model.context_window);
  if (!to.has_tools) return yaml;
  yaml += fmt::format("mcpServers:\n  - name: sluice\n    type: streamable-http\n    url: {}\n",
                      literal(to.mcp_url()));
  if (to.needs_key)
    yaml += fmt::format("    requestOptions: {{headers: {{Authorization: \"Bearer {}\"}}}}\n", key);
  return yaml;
}

// Zed requires a window.
std::string zed_model(const OfferedModel& model) {
  constexpr Tokens modest_window = 128'000;
  return fmt::format(R"({{"name": {}, "max_tokens": {}, "capabilities": {{"tools": true, "images": {}, )"
                     R"("parallel_tool_calls": true, "prompt_cache_key": false}}}})",
                     literal(model.name), model.context_window.value_or(modest_window), model.takes_images);
}

}  // namespace

void cline(const Connection& to, Instructions& out) {
  add_provider_form(to, "For the extension, enter in Cline's own settings panel (not the editor's):", out);
  add_mcp_json(to,
               "For its tools, merge into MCP Servers > Configure > Configure MCP Servers:", "streamableHttp",
               out);
  std::string commands = fmt::format("cline auth -p openai-compatible -b {} -m {} -k {}\n",
                                     shell_word(to.api_url()), shell_word(to.model().name), key_in_shell(to));
  if (to.has_tools) {
    commands += fmt::format("cline mcp add sluice {} --yes --transport streamable-http{}\n",
                            shell_word(to.mcp_url()), key_option(to));
  }
  out.step("Run this for the Cline CLI, then start cline:", commands);
}

// Cline's background hub would go on with the user's own providers, so the session runs in the CLI itself.
void launch_cline(const Connection& to, AgentLaunch& launch) {
  constexpr std::string_view provider = "openai-compatible";
  JsonValue settings = JsonValue::object({{"provider", provider},
                                          {"apiKey", launch.key()},
                                          {"model", to.model().name},
                                          {"baseUrl", to.api_url()}});
  if (const auto window = to.model().context_window) settings.add("contextWindow", *window);
  const JsonValue entry = JsonValue::object(
      {{"settings", settings}, {"updatedAt", "1970-01-01T00:00:00.000Z"}, {"tokenSource", "manual"}});
  const JsonValue providers = JsonValue::object({{"version", 1},
                                                 {"lastUsedProvider", provider},
                                                 {"providers", JsonValue::object({{provider, entry}})}});
  launch.set({{"CLINE_PROVIDER_SETTINGS_PATH", launch.write_file("providers.json", providers.text())},
              {"CLINE_SESSION_BACKEND_MODE", "local"}});
}

void roo(const Connection& to, Instructions& out) {
  add_provider_form(
      to, "Enter under Settings > Providers, in the extension's own panel (not the editor's):", out);
  add_mcp_json(to, "For tools, merge into MCP Servers > Edit Global MCP:", "streamable-http", out);
}

void continue_dev(const Connection& to, Instructions& out) {
  out.step("Merge into ~/.continue/config.yaml, for the extension and for cn:",
           continue_config(to, key_to_type(to)));
}

void launch_continue(const Connection& to, AgentLaunch& launch) {
  launch.add_arguments(
      {"--config", launch.write_file("config.yaml", continue_config(to, escape(launch.key())))});
}

void zed(const Connection& to, Instructions& out) {
  std::vector<std::string> models;
  std::ranges::transform(to.models, std::back_inserter(models), zed_model);
  std::string tools;
  if (to.has_tools) {
    tools = fmt::format(",\n  \"context_servers\": {{\"sluice\": {{\"url\": {}{}}}}}", literal(to.mcp_url()),
                        key_headers(to, key_to_type(to)));
  }
  out.note("These settings follow Zed's documentation, and have not been run.");
  out.step(
      "Merge into ~/.config/zed/settings.json:",
      fmt::format(R"({{
  "language_models": {{
    "openai_compatible": {{
      "Sluice": {{
        "api_url": {},
        "available_models": [
          {}
        ]
      }}
    }}
  }},
  "agent": {{"default_model": {{"provider": "Sluice", "model": {}}}}}{}
}}
)",
                  literal(to.api_url()), join(models, ",\n          "), literal(to.model().name), tools));
  out.note(fmt::format(
      "Then enter the key {} for Sluice in the agent's settings, or start Zed with the key in {}.",
      key_to_type(to), key_variable));
}

void cursor(const Connection& to, Instructions& out) {
  out.note(fmt::format(
      "Cursor calls models from its own servers, not from this machine. So Sluice needs a public HTTPS "
      "address, and a key to keep others out. {}",
      to.is_local
          ? "Put a reverse proxy or a tunnel in front of it, and give that address to this command as "
            "--url."
          : "Make sure that the address below can be reached from the internet."));
  out.form("Enter under Cursor Settings > Models:",
           {{"OpenAI API Key", key_to_type(to)},
            {"Override OpenAI Base URL", to.is_local ? "https://YOUR_PUBLIC_ADDRESS/v1" : to.api_url()},
            {"Add Custom Model", to.model().name}});
  add_mcp_json(to, "For tools, which Cursor does call from this machine, merge into ~/.cursor/mcp.json:", "",
               out);
}

}  // namespace sluice::cli::clients
