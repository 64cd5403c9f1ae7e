#include <fmt/format.h>

#include "../shell.hpp"
#include "clients.hpp"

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
  members += R"("url": )" + literal(to.mcp_url());
  if (to.needs_key)
    members += fmt::format(R"(, "headers": {{"Authorization": "Bearer {}"}})", key_to_type(to));
  out.step(where, fmt::format(R"({{
  "mcpServers": {{
    "sluice": {{{}}}
  }}
}}
)",
                              members));
}

std::string continue_model(const Connection& to, const OfferedModel& model) {
  std::string entry = fmt::format(R"(  - name: {0}
    provider: openai
    model: {0}
    apiBase: {1}
    apiKey: {2}
    capabilities: [tool_use]
)",
                                  literal(model.name), literal(to.api_url()), key_to_type(to));
  if (model.context_window)
    entry += fmt::format("    defaultCompletionOptions: {{contextLength: {}}}\n", *model.context_window);
  return entry;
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

void roo(const Connection& to, Instructions& out) {
  add_provider_form(
      to, "Enter under Settings > Providers, in the extension's own panel (not the editor's):", out);
  add_mcp_json(to, "For tools, merge into MCP Servers > Edit Global MCP:", "streamable-http", out);
}

void continue_dev(const Connection& to, Instructions& out) {
  std::string yaml = "name: Sluice\nversion: 1.0.0\nschema: v1\nmodels:\n" + continue_model(to, to.model());
  if (to.has_tools) {
    yaml += fmt::format("mcpServers:\n  - name: sluice\n    type: streamable-http\n    url: {}\n",
                        literal(to.mcp_url()));
    if (to.needs_key)
      yaml += fmt::format("    requestOptions: {{headers: {{Authorization: Bearer {}}}}}\n", key_to_type(to));
  }
  out.step("Merge into ~/.continue/config.yaml:", yaml);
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
